#include "base/row_index.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct row_slot {
    uint32_t hash, row_after; /* the row's number plus one; 0 in a free slot */
};

static void place(struct row_index *index, struct row_slot entry) {
    uint32_t at = entry.hash & (index->capacity - 1);
    while (index->slots[at].row_after)
        at = (at + 1) & (index->capacity - 1);
    index->slots[at] = entry;
}

static bool make_room(struct row_index *index, uint32_t rows) {
    uint64_t capacity = index->capacity ? index->capacity : 64;
    while (capacity / 4 * 3 <= rows)
        capacity *= 2;
    if (capacity == index->capacity)
        return true;
    const struct row_index old = *index;
    struct row_slot *slots = capacity <= UINT32_MAX ? calloc(capacity, sizeof *slots) : NULL;
    if (!slots)
        return false;
    index->slots = slots;
    index->capacity = (uint32_t)capacity;
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.slots[i].row_after)
            place(index, old.slots[i]);
    free(old.slots);
    return true;
}

uint32_t row_intern(struct row_index *index, void *items_pointer, uint32_t *count, uint32_t *capacity,
                    size_t row_size, const void *row, size_t key_size) {
    if (!make_room(index, *count) ||
        (*count == *capacity && !array_make_room(items_pointer, *count, capacity, row_size))) {
        index->out_of_memory = true;
        return 0;
    }
    char *items;
    memcpy(&items, items_pointer, sizeof items);
    for (; index->indexed < *count; index->indexed++)
        place(index, (struct row_slot){(uint32_t)XXH3_64bits(items + index->indexed * row_size, key_size),
                                       index->indexed + 1});
    const uint32_t hash = (uint32_t)XXH3_64bits(row, key_size), mask = index->capacity - 1;
    uint32_t at = hash & mask;
    for (struct row_slot slot; (slot = index->slots[at]).row_after; at = (at + 1) & mask)
        if (slot.hash == hash && memcmp(items + (slot.row_after - 1) * row_size, row, key_size) == 0)
            return slot.row_after - 1;
    memcpy(items + *count * row_size, row, row_size);
    index->indexed = ++*count;
    index->slots[at] = (struct row_slot){hash, *count};
    return *count - 1;
}

bool row_index_clear(struct row_index *index) {
    const bool complete = !index->out_of_memory;
    free(index->slots);
    *index = (struct row_index){0};
    return complete;
}

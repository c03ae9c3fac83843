#include "base/hash_table.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static void place(struct row_index *index, struct row_slot entry) {
    uint32_t at = entry.hash & (index->capacity - 1);
    while (index->slots[at].row_after)
        at = (at + 1) & (index->capacity - 1);
    index->slots[at] = entry;
}

bool row_index_reserve(struct row_index *index, uint32_t rows) {
    uint64_t capacity = index->capacity ? index->capacity : 16;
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

/* Backward-shift deletion: a later slot moves into the gap if a search for it would have to pass there. */
static void row_index_remove(struct row_index *index, struct row_slot *slot) {
    const uint32_t mask = index->capacity - 1;
    uint32_t gap = (uint32_t)(slot - index->slots);
    for (uint32_t at = (gap + 1) & mask; index->slots[at].row_after; at = (at + 1) & mask) {
        if (((at - index->slots[at].hash) & mask) >= ((at - gap) & mask)) {
            index->slots[gap] = index->slots[at];
            gap = at;
        }
    }
    index->slots[gap].row_after = 0;
}

struct row_search {
    const char *items;
    const void *key;
    size_t row_size, key_size;
};

static bool begins_with_key(uint32_t row, const void *context) {
    const struct row_search *search = context;
    return memcmp(search->items + row * search->row_size, search->key, search->key_size) == 0;
}

uint32_t row_intern(struct row_index *index, void *items_pointer, uint32_t *count, uint32_t *capacity,
                    size_t row_size, const void *row, size_t key_size) {
    if (!row_index_reserve(index, *count) ||
        (*count == *capacity && !array_make_room(items_pointer, *count, capacity, row_size))) {
        index->out_of_memory = true;
        return 0;
    }
    char *items;
    memcpy(&items, items_pointer, sizeof items);
    for (; index->indexed < *count; index->indexed++)
        place(index, (struct row_slot){(uint32_t)XXH3_64bits(items + index->indexed * row_size, key_size),
                                       index->indexed + 1});
    const uint32_t hash = (uint32_t)XXH3_64bits(row, key_size);
    struct row_slot *slot =
        row_index_find(index, hash, begins_with_key, &(struct row_search){items, row, row_size, key_size});
    if (slot->row_after)
        return slot->row_after - 1;
    memcpy(items + *count * row_size, row, row_size);
    index->indexed = ++*count;
    *slot = (struct row_slot){hash, *count};
    return *count - 1;
}

bool row_index_clear(struct row_index *index) {
    const bool complete = !index->out_of_memory;
    free(index->slots);
    *index = (struct row_index){0};
    return complete;
}

struct key_search {
    const struct idmap *map;
    uint64_t key;
};

static bool has_key(uint32_t row, const void *context) {
    const struct key_search *search = context;
    return search->map->entries.items[row].key == search->key;
}

/* Keys are often two small ids side by side, so every bit must reach the low ones. */
static uint32_t hash_of(uint64_t key) {
    const uint64_t spread = key * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(((spread ^ spread >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static struct row_slot *slot_of(const struct idmap *map, uint64_t key) {
    return row_index_find(&map->index, hash_of(key), has_key, &(struct key_search){map, key});
}

bool idmap_get(const struct idmap *map, uint64_t key, uint32_t *id) {
    const uint32_t row_after = map->entries.count ? slot_of(map, key)->row_after : 0;
    if (row_after)
        *id = map->entries.items[row_after - 1].id;
    return row_after != 0;
}

bool idmap_put(struct idmap *map, uint64_t key, uint32_t id) {
    const bool has_room = row_index_reserve(&map->index, map->entries.count);
    struct row_slot *slot = map->index.slots ? slot_of(map, key) : NULL;
    if (slot && slot->row_after)
        map->entries.items[slot->row_after - 1].id = id;
    else if (slot && has_room && ARRAY_PUSH(&map->entries, (struct idmap_entry){key, id}))
        *slot = (struct row_slot){hash_of(key), map->entries.count};
    return slot && slot->row_after;
}

void idmap_remove(struct idmap *map, uint64_t key) {
    struct row_slot *slot = map->entries.count ? slot_of(map, key) : NULL;
    if (!slot || !slot->row_after)
        return;
    const uint32_t row_after = slot->row_after;
    const struct idmap_entry last = map->entries.items[map->entries.count - 1];
    slot_of(map, last.key)->row_after = row_after;
    map->entries.items[row_after - 1] = last;
    map->entries.count--;
    row_index_remove(&map->index, slot);
}

void idmap_clear(struct idmap *map) {
    ARRAY_FREE(&map->entries);
    row_index_clear(&map->index);
    *map = (struct idmap){0};
}

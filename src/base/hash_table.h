/* The hash table for code outside signal handlers. It holds only row numbers, and the rows are in the
 * caller's array. Not thread-safe. Zero-initialised is empty. */
#pragma once
#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct row_slot {
    uint32_t hash, row_after; /* the row's number plus one; 0 in a free slot */
};

struct row_index {
    struct row_slot *slots;
    uint32_t capacity, indexed;
    bool out_of_memory; /* stays set after a failed addition */
};

/* Makes room for one row more than the given count. */
bool row_index_reserve(struct row_index *index, uint32_t rows);

/* The slot of the row that `is_wanted` accepts, or else the free slot for it. The index must have slots. */
static inline struct row_slot *row_index_find(const struct row_index *index, uint32_t hash,
                                              bool (*is_wanted)(uint32_t row, const void *context),
                                              const void *context) {
    for (uint32_t at = hash;; at++) {
        struct row_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->row_after || (slot->hash == hash && is_wanted(slot->row_after - 1, context)))
            return slot;
    }
}

/* Returns the number of the row whose leading bytes equal those of `*row`, and appends `*row` if there is
 * none. Those bytes must hold no padding. Rows that were pushed directly are found too. Returns 0 on
 * failure. */
#define ROW_INTERN_BY(index, array, row, key_size)                                                           \
    row_intern(index, &(array)->items, &(array)->count, &(array)->capacity,                                  \
               sizeof(__typeof__(*(array)->items)), 1 ? (row) : (array)->items, key_size)

#define ROW_INTERN(index, array, row) ROW_INTERN_BY(index, array, row, sizeof(__typeof__(*(row))))

uint32_t row_intern(struct row_index *index, void *items_pointer, uint32_t *count, uint32_t *capacity,
                    size_t row_size, const void *row, size_t key_size);

/* Empties the index. Returns false if any addition failed. */
bool row_index_clear(struct row_index *index);

struct idmap_entry {
    uint64_t key;
    uint32_t id;
};

/* Maps 64-bit keys to 32-bit ids. Not thread-safe. Zero-initialised is empty. */
struct idmap {
    ARRAY(struct idmap_entry) entries;
    struct row_index index;
};

bool idmap_get(const struct idmap *map, uint64_t key, uint32_t *id);
/* False when memory runs out. */
bool idmap_put(struct idmap *map, uint64_t key, uint32_t id);
void idmap_remove(struct idmap *map, uint64_t key);
void idmap_clear(struct idmap *map);

/* Finds the rows of an ARRAY by their first bytes, which must hold no padding. Not thread-safe.
 * Zero-initialised is empty. Rows that were pushed directly are picked up by the next search. */
#pragma once
#include "base/array.h"

struct row_index {
    struct row_slot *slots;
    uint32_t capacity, indexed;
    bool out_of_memory; /* set for good by a search that failed and gave 0 */
};

/* Gives the number of the row that begins as `*row` does, after appending `*row` if there is none. */
#define ROW_INTERN_BY(index, array, row, key_size)                                                           \
    row_intern(index, &(array)->items, &(array)->count, &(array)->capacity,                                  \
               sizeof(__typeof__(*(array)->items)), 1 ? (row) : (array)->items, key_size)
#define ROW_INTERN(index, array, row) ROW_INTERN_BY(index, array, row, sizeof(__typeof__(*(row))))

uint32_t row_intern(struct row_index *index, void *items_pointer, uint32_t *count, uint32_t *capacity,
                    size_t row_size, const void *row, size_t key_size);

/* False if any search failed. The index is empty again. */
bool row_index_clear(struct row_index *index);

/* Arrays that grow on the heap. Zero-initialised is empty; ARRAY_FREE releases one. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#define ARRAY(type)                                                                                          \
    struct {                                                                                                 \
        type *items;                                                                                         \
        uint32_t count;                                                                                      \
        uint32_t capacity;                                                                                   \
    }

/* Appends a value. False, with the array unchanged, when memory runs out. */
#define ARRAY_PUSH(array, ...)                                                                               \
    (((array)->count < (array)->capacity ||                                                                  \
      array_make_room(&(array)->items, (array)->count, &(array)->capacity,                                   \
                      sizeof(__typeof__(*(array)->items)))) &&                                               \
     ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* For a loop with a pointer. An empty array may have no items, and C allows no sum with NULL. */
#define ARRAY_END(array) ((array)->count ? (array)->items + (array)->count : (array)->items)

#define ARRAY_FREE(array)                                                                                    \
    array_release((array)->items, (array)->capacity * sizeof(__typeof__(*(array)->items)))

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

bool array_make_room(void *items_pointer, uint32_t count, uint32_t *capacity, size_t item_size);
void array_release(void *items_or_null, size_t bytes);

/* Returns the pages to the kernel in small steps, since one large munmap would block the program's own mmap
 * until every page is gone. Call it before freeing a block that may be large. The block's content is lost. */
static inline void pages_discard(void *block, size_t size) {
    const uintptr_t piece = 1 << 20, end = (uintptr_t)block + size;
    for (uintptr_t at = ((uintptr_t)block + piece - 1) / piece * piece; at + piece <= end; at += piece)
        madvise((void *)at, piece, MADV_DONTNEED);
}

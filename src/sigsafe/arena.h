/* Memory that a handler can take and that is freed all at once. Pages cost nothing until touched. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A block's id is its offset in words, and fits a frame's 28 bits. 0 is no block. */
enum { ARENA_ID_BITS = 28, ARENA_WORD = 8 };
#define ARENA_MAX_BYTES ((size_t)ARENA_WORD << ARENA_ID_BITS)

struct arena {
    uint8_t *base;
    size_t size;
    _Atomic size_t used;
    size_t used_before, prepared; /* as arena_prepare last left them */
};

/* Zeroed pages, or NULL. Not signal-safe, like the four after it. */
void *pages_reserve(size_t size);
void pages_release(void *pages_or_null, size_t size);

/* Sizes past ARENA_MAX_BYTES are lowered to it. */
bool arena_init(struct arena *arena, size_t size);
void arena_destroy(struct arena *arena);

/* Has the kernel supply the pages that are likely to be taken before the next call, so that no handler waits
 * for them. One thread at a time. */
void arena_prepare(struct arena *arena);

/* A zeroed block. Once it has returned 0, it always does. Signal-safe. */
uint32_t arena_take(struct arena *arena, size_t size);

size_t arena_bytes_used(const struct arena *arena);

static inline void *arena_block(const struct arena *arena, uint32_t id) {
    return arena->base + (size_t)id * ARENA_WORD;
}

static inline uint32_t arena_id(const struct arena *arena, const void *block) {
    return (uint32_t)((size_t)((const uint8_t *)block - arena->base) / ARENA_WORD);
}

static inline size_t arena_round(size_t size) {
    return (size + ARENA_WORD - 1) / ARENA_WORD * ARENA_WORD;
}

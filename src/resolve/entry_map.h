/* A number for each of a store's stacks or samples, 0 at first. Their ids are offsets in the arena, so this
 * needs no hashing, and its pages cost nothing until touched. */
#pragma once
#include "sigsafe/store.h"

/* No two entries are closer than this. */
enum { LEAST_ENTRY_WORDS = 4 };

struct entry_map {
    uint32_t *numbers; /* NULL if there was no room */
    size_t bytes;
};

static inline struct entry_map entry_map_new(const struct store *store) {
    const size_t bytes = (store->arena.size / ARENA_WORD / LEAST_ENTRY_WORDS + 2) * sizeof(uint32_t);
    return (struct entry_map){pages_reserve(bytes), bytes};
}

static inline void entry_map_free(struct entry_map map) {
    pages_release(map.numbers, map.bytes);
}

/* Id 0 has a number of its own too. */
static inline uint32_t *entry_map_at(struct entry_map map, uint32_t id) {
    return &map.numbers[(id + LEAST_ENTRY_WORDS - 1) / LEAST_ENTRY_WORDS];
}

/* Maps 64-bit keys to 32-bit ids. Not thread-safe. Zero-initialised is empty. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct idmap {
    struct kh_ids_s *table;
};

bool idmap_get(const struct idmap *map, uint64_t key, uint32_t *id);
/* False when memory runs out. */
bool idmap_put(struct idmap *map, uint64_t key, uint32_t id);
void idmap_remove(struct idmap *map, uint64_t key);
void idmap_clear(struct idmap *map);

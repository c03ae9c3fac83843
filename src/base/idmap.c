#include "base/idmap.h"

#include <htslib/khash.h>

/* Keys are often two small ids side by side, which khash's own function spreads badly. */
#define SPREAD(key) ((khint_t)(((key)*UINT64_C(0x9e3779b97f4a7c15)) >> 32))
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wunused-function"
KHASH_INIT(ids, uint64_t, uint32_t, 1, SPREAD, kh_int64_hash_equal) // NOLINT
#pragma GCC diagnostic pop

bool idmap_get(const struct idmap *map, uint64_t key, uint32_t *id) {
    if (!map->table)
        return false;
    const khint_t slot = kh_get(ids, map->table, key);
    if (slot == kh_end(map->table))
        return false;
    *id = kh_val(map->table, slot);
    return true;
}

bool idmap_put(struct idmap *map, uint64_t key, uint32_t id) {
    if (!map->table)
        map->table = kh_init(ids);
    if (!map->table)
        return false;
    int outcome;
    const khint_t slot = kh_put(ids, map->table, key, &outcome);
    if (outcome < 0)
        return false;
    kh_val(map->table, slot) = id;
    return true;
}

void idmap_remove(struct idmap *map, uint64_t key) {
    if (map->table)
        kh_del(ids, map->table, kh_get(ids, map->table, key));
}

void idmap_clear(struct idmap *map) {
    kh_destroy(ids, map->table);
    map->table = NULL;
}

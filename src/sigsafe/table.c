#include "sigsafe/table.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BRANCH_BITS = 2, BRANCHES = 1 << BRANCH_BITS };

/* The key's bytes follow, then the value, each from a word boundary. */
struct entry {
    _Atomic uint32_t below[BRANCHES];
    uint64_t number;
    uint32_t size;
    uint32_t check;
    uint8_t bytes[];
};
_Static_assert(sizeof(struct entry) == 32, "every stored stack pays for this header");

static uint64_t hash_of(const struct key *key) {
    const uint64_t parts[2] = {key->number, key->size ? XXH3_64bits(key->bytes, key->size) : 0};
    return XXH3_64bits(parts, sizeof parts);
}

static uint32_t check_of(uint64_t hash) {
    return (uint32_t)(hash >> 32);
}

static uint32_t new_entry(struct arena *arena, const struct key *key, uint64_t hash, const void *value,
                          size_t value_size) {
    const uint32_t id = arena_take(arena, sizeof(struct entry) + arena_round(key->size) + value_size);
    if (!id)
        return 0;
    struct entry *entry = arena_block(arena, id);
    entry->number = key->number;
    entry->size = (uint32_t)key->size;
    entry->check = check_of(hash);
    if (key->size)
        memcpy(entry->bytes, key->bytes, key->size);
    if (value)
        memcpy(entry->bytes + arena_round(key->size), value, value_size);
    return id;
}

struct search {
    const _Atomic uint32_t *link;
    uint64_t hash, unused_bits;
};

static struct search search_begin(const struct table *table, const struct key *key) {
    const uint64_t hash = hash_of(key);
    return (struct search){&table->roots[hash % (1 << TABLE_ROOT_BITS)], hash, hash >> TABLE_ROOT_BITS};
}

static bool has_key(const struct entry *entry, const struct key *key) {
    return entry->number == key->number && entry->size == key->size &&
           (key->size == 0 || memcmp(entry->bytes, key->bytes, key->size) == 0);
}

/* Returns the matching entry, or 0 with the search resting on the empty link where it belongs. */
static uint32_t search_on(const struct table *table, const struct key *key, struct search *search) {
    uint32_t id;
    while ((id = atomic_load_explicit(search->link, memory_order_acquire)) != 0) {
        const struct entry *entry = arena_block(table->arena, id);
        if (entry->check == check_of(search->hash) && has_key(entry, key))
            break;
        search->link = &entry->below[search->unused_bits % BRANCHES];
        search->unused_bits >>= BRANCH_BITS;
    }
    return id;
}

uint32_t table_find(const struct table *table, const struct key *key) {
    struct search search = search_begin(table, key);
    return search_on(table, key, &search);
}

uint32_t table_intern(struct table *table, const struct key *key, const void *value, size_t value_size) {
    struct search search = search_begin(table, key);
    uint32_t fresh = 0;
    for (;;) {
        const uint32_t found = search_on(table, key, &search);
        if (found)
            return found;
        if (!fresh)
            fresh = new_entry(table->arena, key, search.hash, value, value_size);
        uint32_t empty = 0;
        if (!fresh || atomic_compare_exchange_strong((_Atomic uint32_t *)search.link, &empty, fresh))
            return fresh;
    }
}

uint32_t table_intern_at(struct table *table, _Atomic uint32_t *link, const struct key *key,
                         size_t value_size) {
    uint32_t first = atomic_load_explicit(link, memory_order_acquire);
    if (!first) {
        const uint32_t fresh = new_entry(table->arena, key, 0, NULL, value_size);
        if (!fresh || atomic_compare_exchange_strong(link, &first, fresh))
            return fresh;
    }
    return has_key(arena_block(table->arena, first), key) ? first
                                                          : table_intern(table, key, NULL, value_size);
}

struct key table_key(const struct table *table, uint32_t id) {
    const struct entry *entry = arena_block(table->arena, id);
    return (struct key){entry->number, entry->bytes, entry->size};
}

void *table_value(const struct table *table, uint32_t id) {
    struct entry *entry = arena_block(table->arena, id);
    return entry->bytes + arena_round(entry->size);
}

/* Recurses no deeper than the hash has bits for, short of full 64-bit collisions. */
static bool visit_links(const struct table *table, const _Atomic uint32_t *links, size_t count,
                        bool (*visit)(uint32_t, void *), void *context) {
    for (size_t i = 0; i < count; i++) {
        const uint32_t id = atomic_load_explicit(&links[i], memory_order_acquire);
        const struct entry *entry = arena_block(table->arena, id);
        if (id && !(visit(id, context) && visit_links(table, entry->below, BRANCHES, visit, context)))
            return false;
    }
    return true;
}

bool table_each(const struct table *table, bool (*visit)(uint32_t id, void *context), void *context) {
    return visit_links(table, table->roots, 1 << TABLE_ROOT_BITS, visit, context);
}

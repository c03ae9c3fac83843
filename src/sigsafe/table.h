/* An insert-only hash table for handlers. Any number of threads may use it at once, and none ever waits.
 * Colliding entries hang below each other as a four-way trie on further bits of the hash, so the table
 * never moves or rehashes, and its memory follows its content. */
#pragma once
#include "sigsafe/arena.h"

enum { TABLE_ROOT_BITS = 12 };

/* Zero the rest and set `arena`, which holds the entries. */
struct table {
    struct arena *arena;
    _Atomic uint32_t roots[1 << TABLE_ROOT_BITS];
};

/* A number, some bytes, or both. */
struct key {
    uint64_t number;
    const void *bytes;
    size_t size;
};

/* The entry's id, or 0. */
uint32_t table_find(const struct table *table, const struct key *key);

/* The id of the entry with this key, which is added with a copy of `value` if there is none. A NULL value
 * is all zeros. Returns 0 when the arena is full. */
uint32_t table_intern(struct table *table, const struct key *key, const void *value, size_t value_size);

/* The same with a value of zeros, for keys that are always given with this link, which begins as 0. The first
 * of them hangs from the link and is never hashed, so table_find and table_each do not see it. */
uint32_t table_intern_at(struct table *table, _Atomic uint32_t *link, const struct key *key,
                         size_t value_size);

/* Both are borrowed until the arena is destroyed. */
struct key table_key(const struct table *table, uint32_t id);
void *table_value(const struct table *table, uint32_t id);

/* Visits every entry that was there before the call, until `visit` returns false. Not for handlers. */
bool table_each(const struct table *table, bool (*visit)(uint32_t id, void *context), void *context);

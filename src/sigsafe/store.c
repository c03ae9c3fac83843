#include "sigsafe/store.h"

#include "base/clock.h"

#include <string.h>

struct store *store_new(size_t max_bytes) {
    struct store *store = pages_reserve(sizeof *store);
    if (!store || !arena_init(&store->arena, max_bytes)) {
        store_free(store);
        return NULL;
    }
    store->names.arena = store->stacks.arena = store->samples.arena = store->threads.arena = &store->arena;
    store->labels.arena = &store->arena;
    arena_take(&store->arena, ARENA_WORD); /* uses up the id STACK_OVERFLOW */
    return store;
}

void store_free(struct store *store_or_null) {
    if (store_or_null)
        arena_destroy(&store_or_null->arena);
    pages_release(store_or_null, sizeof *store_or_null);
}

uint32_t store_name(struct store *store, const char *bytes, size_t size) {
    return table_intern(&store->names, &(struct key){0, bytes, size}, NULL, 0);
}

uint32_t store_stack(struct store *store, uint32_t callers, const raw_frame *frames, size_t depth) {
    while (depth > 0 && callers != STACK_OVERFLOW) {
        const size_t block = depth < FRAMES_PER_ENTRY ? depth : FRAMES_PER_ENTRY;
        depth -= block;
        const struct key key = {callers, frames + depth, block * sizeof *frames};
        /* Most blocks have only one block above them, which is then found without a search. */
        const uint32_t id = callers == STACK_EMPTY
                                ? table_intern(&store->stacks, &key, NULL, sizeof(uint32_t))
                                : table_intern_at(&store->stacks, table_value(&store->stacks, callers), &key,
                                                  sizeof(uint32_t));
        callers = id ? id : STACK_OVERFLOW;
    }
    return callers;
}

uint32_t store_sample(struct store *store, const struct sample_key *key) {
    return key->stack == STACK_OVERFLOW ? 0
                                        : table_intern(&store->samples, &(struct key){0, key, sizeof *key},
                                                       NULL, sizeof(struct tally));
}

void store_count(struct store *store, unsigned event, uint32_t entry, struct timed_amount amount) {
    struct event_totals *totals = &store->totals[event];
    if (!amount.count && !amount.value)
        return;
    atomic_fetch_add_explicit(&totals->samples, amount.count, memory_order_relaxed);
    if (entry && amount.time && journal_put(&store->journal, entry, amount))
        return;
    struct tally *tally = entry ? table_value(&store->samples, entry) : &totals->overflow;
    atomic_fetch_add_explicit(&tally->value, amount.value, memory_order_relaxed);
    atomic_fetch_add_explicit(&tally->count, amount.count, memory_order_relaxed);
}

/* One table holds three kinds of entry: a key with a count of its values, a value under its key's id, and a
 * set under its value's id and the set before it. */
static uint32_t intern_value(struct table *table, uint32_t key, const char *text, size_t size) {
    const struct key value = {key, text, size};
    const uint32_t known = table_find(table, &value);
    if (known)
        return known;
    _Atomic uint64_t *count = table_value(table, key);
    const struct key overflow = {key, LABEL_OVERFLOW, sizeof LABEL_OVERFLOW - 1};
    return table_intern(table, atomic_fetch_add(count, 1) < MAX_LABEL_VALUES ? &value : &overflow, NULL, 0);
}

static uint32_t add_label(struct store *store, uint32_t set, const char *key, struct key value, bool is_id) {
    struct table *table = &store->labels;
    value.number = table_intern(table, &(struct key){0, key, strlen(key)}, NULL, sizeof(uint64_t));
    const uint64_t value_id = !value.number ? 0
                              : is_id       ? table_intern(table, &value, NULL, 0)
                                      : intern_value(table, (uint32_t)value.number, value.bytes, value.size);
    const uint32_t id =
        value_id ? table_intern(table, &(struct key){value_id << 32 | set, "", 0}, NULL, 0) : 0;
    return id ? id : set;
}

uint32_t labels_add(struct store *store, uint32_t set, const char *key, const char *value,
                    size_t value_size) {
    return add_label(store, set, key, (struct key){0, value, value_size}, false);
}

uint32_t labels_add_id(struct store *store, uint32_t set, const char *key, const char *value,
                       size_t value_size) {
    return add_label(store, set, key, (struct key){0, value, value_size}, true);
}

/* From an eighth on, each further 32nd of the store doubles the age, from 1 ms to 2 s. */
bool store_has_room_for_ids(struct store *store, uint64_t age) {
    enum { PARTS = 32 };
    const size_t part = arena_bytes_used(&store->arena) * PARTS / store->arena.size;
    const uint64_t shortest = part < PARTS / 8   ? 0
                              : part < PARTS / 2 ? MILLISECOND << (part - PARTS / 8)
                                                 : UINT64_MAX;
    if (age < shortest && store->shortest_with_ids < shortest)
        store->shortest_with_ids = shortest;
    return age >= shortest;
}

struct stored_label labels_last(const struct store *store, uint32_t set) {
    const uint64_t link = table_key(&store->labels, set).number;
    const struct key value = table_key(&store->labels, (uint32_t)(link >> 32));
    const _Atomic uint64_t *counted_values = table_value(&store->labels, (uint32_t)value.number);
    return (struct stored_label){(uint32_t)link, table_key(&store->labels, (uint32_t)value.number), value,
                                 !*counted_values};
}

static bool may_be(const struct thread_record *record, uint64_t java_id) {
    return !java_id || !record->java_id || record->java_id == java_id;
}

/* The table maps a key to the block of its present record. */
static uint32_t intern(struct store *store, uint64_t key, int32_t tid, uint64_t java_id, uint32_t name) {
    const uint32_t entry =
        table_intern(&store->threads, &(struct key){.number = key}, NULL, sizeof(uint32_t));
    if (!entry)
        return 0;
    _Atomic uint32_t *present = table_value(&store->threads, entry);
    uint32_t id = atomic_load(present);
    if (id && may_be(thread_record_at(store, id), java_id)) {
        if (java_id && !thread_record_at(store, id)->java_id)
            thread_record_at(store, id)->java_id = java_id;
        return id;
    }
    const uint32_t fresh = arena_take(&store->arena, sizeof(struct thread_record));
    if (!fresh)
        return 0;
    *thread_record_at(store, fresh) =
        (struct thread_record){.tid = tid, .java_name = name, .java_id = java_id};
    return atomic_compare_exchange_strong(present, &id, fresh) ? fresh : id;
}

uint32_t thread_record_intern(struct store *store, int32_t tid, uint64_t java_id) {
    return intern(store, (uint32_t)tid, tid, java_id, 0);
}

uint32_t thread_record_virtual(struct store *store, uint32_t name) {
    return intern(store, UINT64_C(1) << 32 | name, 0, 0, name);
}

struct thread_record *thread_record_find(const struct store *store, int32_t tid, uint64_t java_id) {
    const uint32_t entry = table_find(&store->threads, &(struct key){.number = (uint32_t)tid});
    const uint32_t id = entry ? atomic_load((_Atomic uint32_t *)table_value(&store->threads, entry)) : 0;
    return id && may_be(thread_record_at(store, id), java_id) ? thread_record_at(store, id) : NULL;
}

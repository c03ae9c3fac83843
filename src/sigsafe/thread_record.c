#include "sigsafe/thread_record.h"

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

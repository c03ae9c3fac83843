#include "sigsafe/thread_record.h"

/* The table maps an id to the block of its present record. */
static _Atomic uint32_t *present_record(const struct store *store, int32_t tid) {
    const uint32_t entry = table_find(&store->threads, &(struct key){.number = (uint64_t)tid});
    return entry ? table_value(&store->threads, entry) : NULL;
}

uint32_t thread_record_intern(struct store *store, int32_t tid) {
    const uint32_t entry =
        table_intern(&store->threads, &(struct key){.number = (uint64_t)tid}, NULL, sizeof(uint32_t));
    if (!entry)
        return 0;
    _Atomic uint32_t *present = table_value(&store->threads, entry);
    uint32_t id = atomic_load(present);
    if (id)
        return id;
    const uint32_t fresh = arena_take(&store->arena, sizeof(struct thread_record));
    if (!fresh)
        return 0;
    ((struct thread_record *)arena_block(&store->arena, fresh))->tid = tid;
    return atomic_compare_exchange_strong(present, &id, fresh) ? fresh : id;
}

struct thread_record *thread_record_find(const struct store *store, int32_t tid) {
    const _Atomic uint32_t *present = present_record(store, tid);
    const uint32_t id = present ? atomic_load(present) : 0;
    return id ? arena_block(&store->arena, id) : NULL;
}

void thread_record_renew(struct store *store, int32_t tid) {
    const struct thread_record *record = thread_record_find(store, tid);
    if (record && record->ended)
        atomic_store(present_record(store, tid), 0);
}

/* Who a sampled thread was. A record outlives its thread. Signal-safe. */
#pragma once
#include "sigsafe/store.h"

struct thread_record {
    int32_t tid;                /* 0 for virtual threads */
    _Atomic uint32_t os_name;   /* in the store's names; the kernel keeps 15 bytes */
    _Atomic uint32_t java_name; /* likewise, or 0 */
    _Atomic uint64_t java_id;   /* 0 if unknown */
};

/* The record's block in the store's arena, or 0 when the store is full. It is made if there is none, or if
 * the id has passed to another Java thread. */
uint32_t thread_record_intern(struct store *store, int32_t tid, uint64_t java_id);

/* Likewise the one record for all the virtual threads with this name, which may be 0. */
uint32_t thread_record_virtual(struct store *store, uint32_t name);

/* NULL if that thread was never sampled. */
struct thread_record *thread_record_find(const struct store *store, int32_t tid, uint64_t java_id);

static inline struct thread_record *thread_record_at(const struct store *store, uint32_t id) {
    return arena_block(&store->arena, id);
}

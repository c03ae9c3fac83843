/* Who a sampled thread was. A record outlives its thread, and a reused id gets a new one. Signal-safe. */
#pragma once
#include "sigsafe/store.h"

struct thread_record {
    int32_t tid;
    _Atomic uint32_t os_name;   /* in the store's names; the kernel keeps 15 bytes */
    _Atomic uint32_t java_name; /* likewise, or 0 */
    _Atomic bool ended;
};

/* The record's block in the store's arena, made if there is none. 0 when the store is full. */
uint32_t thread_record_intern(struct store *store, int32_t tid);

/* NULL if the thread was never sampled. */
struct thread_record *thread_record_find(const struct store *store, int32_t tid);

/* A new thread has this id: later samples do not belong to one that has ended. */
void thread_record_renew(struct store *store, int32_t tid);

/* A lock that the program's own threads take inside a hook. Its holder may never release it: a signal handler
 * can interrupt the holder and end the process, and a forked child does not have the holder's thread. So each
 * wait has a timeout. After one timeout, nobody waits until the lock has been seen free. */
#pragma once
#include "base/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct hook_lock {
    pthread_mutex_t mutex;
    _Atomic bool is_stuck;
};

#define HOOK_LOCK_INITIALIZER                                                                                \
    { .mutex = PTHREAD_MUTEX_INITIALIZER }

static inline bool hook_lock_take(struct hook_lock *lock) {
    bool taken = pthread_mutex_trylock(&lock->mutex) == 0;
    if (!taken && !lock->is_stuck) {
        const struct timespec limit = to_timespec(clock_read(CLOCK_REALTIME) + SECOND);
        taken = pthread_mutex_timedlock(&lock->mutex, &limit) == 0;
    }
    atomic_store_explicit(&lock->is_stuck, !taken, memory_order_relaxed);
    return taken;
}

static inline void hook_lock_release(struct hook_lock *lock) {
    pthread_mutex_unlock(&lock->mutex);
}

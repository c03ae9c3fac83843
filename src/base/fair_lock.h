/* A lock that a waiting thread gets before its holder can take it again. With a plain mutex, a thread that
 * always has more work can starve the others. */
#pragma once
#include <pthread.h>
#include <stdbool.h>

struct fair_lock {
    pthread_mutex_t next_in_line, held;
};

#define FAIR_LOCK_INITIALIZER                                                                                \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER }

static inline void fair_lock_take(struct fair_lock *lock) {
    pthread_mutex_lock(&lock->next_in_line);
    pthread_mutex_lock(&lock->held);
    pthread_mutex_unlock(&lock->next_in_line);
}

/* The limit is a time of CLOCK_REALTIME. */
static inline bool fair_lock_take_by(struct fair_lock *lock, const struct timespec *limit) {
    if (pthread_mutex_timedlock(&lock->next_in_line, limit) != 0)
        return false;
    const bool taken = pthread_mutex_timedlock(&lock->held, limit) == 0;
    pthread_mutex_unlock(&lock->next_in_line);
    return taken;
}

/* Whether another thread is waiting. Only the holder may call this. */
static inline bool fair_lock_is_wanted(struct fair_lock *lock) {
    if (pthread_mutex_trylock(&lock->next_in_line) != 0)
        return true;
    pthread_mutex_unlock(&lock->next_in_line);
    return false;
}

static inline void fair_lock_release(struct fair_lock *lock) {
    pthread_mutex_unlock(&lock->held);
}

/* Resets the lock in the child of a fork. Returns true if nobody held it. */
static inline bool fair_lock_reset(struct fair_lock *lock) {
    const bool was_free = pthread_mutex_trylock(&lock->held) == 0;
    *lock = (struct fair_lock)FAIR_LOCK_INITIALIZER;
    return was_free;
}

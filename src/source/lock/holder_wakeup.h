/* The thread that samples holders sleeps while nobody waits for a lock. */
#pragma once
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

extern struct holder_wakeup {
    _Atomic bool is_wanted;
    sem_t semaphore;
} holder_wakeup;

/* Call once the wait is listed. Signal-safe. */
static inline void holder_wakeup_send(void) {
    if (holder_wakeup.is_wanted && atomic_exchange(&holder_wakeup.is_wanted, false))
        sem_post(&holder_wakeup.semaphore);
}

/* Uses a known amount of the calling thread's CPU time. */
#pragma once
#include <stdint.h>
#include <time.h>

/* Keeps a function's frame and its name: it is neither inlined nor cloned. */
#if __has_attribute(noipa)
#define OWN_FRAME __attribute__((noipa))
#else
#define OWN_FRAME __attribute__((noinline))
#endif

static inline int64_t nanos_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline int64_t thread_nanos(void) {
    return nanos_on(CLOCK_THREAD_CPUTIME_ID);
}

static inline int64_t thread_nanos_after(int millis) {
    return thread_nanos() + millis * INT64_C(1000000);
}

/* Runs in its caller's frame. Returns the nanoseconds used. It seldom reads the thread's clock, since each
 * read invites the scheduler to switch threads between ticks. */
static inline __attribute__((always_inline)) int64_t burn(int millis) {
    const int64_t start = thread_nanos(), end = thread_nanos_after(millis);
    for (int64_t left; (left = end - thread_nanos()) > 0;)
        for (const int64_t until = nanos_on(CLOCK_MONOTONIC) + left; nanos_on(CLOCK_MONOTONIC) < until;)
            for (int i = 0; i < 200000; i++)
                __asm__ volatile("");
    return thread_nanos() - start;
}

/* A POSIX timer that signals one thread as its CPU time passes. The kernel looks at it only on the
 * scheduler's tick. By system call, since older C libraries keep the wrappers in librt. Signal-safe. */
#pragma once
#include "base/clock.h"
#include "base/proc.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Older versions of glibc have the field, but not this name for it. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

#define GVISOR_TICK (10 * MILLISECOND)

/* This and the next are not signal-safe. */
static inline uint64_t scheduler_tick(void) {
    if (proc_is_gvisor())
        return GVISOR_TICK;
    struct timespec resolution = {0, 0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return from_timespec(resolution);
}

/* The delay with which a timer fires on the next tick. gVisor polls a timer as often as its delay, for as
 * long as the thread does not run. */
static inline uint64_t thread_timer_soonest(void) {
    return proc_is_gvisor() ? GVISOR_TICK : 1;
}

/* Like thread_cpu_clock, for the ticks that have found the thread in user code. */
static inline clockid_t thread_user_clock(int32_t tid) {
    return (clockid_t)(~(uint32_t)tid << 3 | 5);
}

/* `clock` is one of the thread's. `token` comes back in si_value. Sets errno on failure. */
static inline bool thread_timer_create(int32_t tid, clockid_t clock, int signal, uint64_t token, int *timer) {
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal, .sigev_value.sival_ptr = (void *)token};
    event.sigev_notify_thread_id = tid;
    return syscall(SYS_timer_create, clock, &event, timer) == 0;
}

/* A period of 0 fires once. */
static inline void thread_timer_arm(int timer, uint64_t first, uint64_t period) {
    const struct itimerspec times = {.it_interval = to_timespec(period), .it_value = to_timespec(first)};
    syscall(SYS_timer_settime, timer, 0, &times, NULL);
}

static inline void thread_timer_delete(int timer) {
    syscall(SYS_timer_delete, timer);
}

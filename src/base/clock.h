/* Time in nanoseconds. Signal-safe. */
#pragma once
#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline uint64_t from_timespec(struct timespec time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec to_timespec(uint64_t ns) {
    return (struct timespec){.tv_sec = (time_t)(ns / SECOND), .tv_nsec = (long)(ns % SECOND)};
}

/* 0 if the clock is gone, as a finished thread's is. */
static inline uint64_t clock_read(clockid_t clock) {
    struct timespec now = {0, 0};
    clock_gettime(clock, &now);
    return from_timespec(now);
}

static inline uint64_t clock_now(void) {
    return clock_read(CLOCK_MONOTONIC);
}

/* Returns early if a signal arrives. */
static inline void clock_sleep(uint64_t ns) {
    const struct timespec span = to_timespec(ns);
    nanosleep(&span, NULL);
}

/* A timeout for poll, rounded up so that the deadline has passed on return. */
static inline int milliseconds_until(uint64_t deadline) {
    const uint64_t now = clock_now();
    const uint64_t left = deadline > now ? (deadline - now - 1) / MILLISECOND + 1 : 0;
    return left > INT32_MAX ? INT32_MAX : (int)left;
}

/* The kernel's id for the CPU clock of a thread of this process. */
static inline clockid_t thread_cpu_clock(int32_t tid) {
    return (clockid_t)(~(uint32_t)tid << 3 | 6);
}

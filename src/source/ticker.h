/* Schedules the ticks of a thread that samples others. Each period has one tick, at a uniformly random
 * moment, so that no periodic work can stay in step. A tick stands for whole periods, and a late tick also
 * counts the periods that it missed. */
#pragma once
#include "base/clock.h"

#include <stdbool.h>
#include <stdint.h>

struct ticker {
    uint64_t period;
    uint64_t start, due;
    uint64_t periods, ticks; /* so far */
    bool was_late;           /* the last tick has had to wait for a processor */
};

/* Samples, and the nanoseconds that they stand for. */
struct span {
    uint64_t count, value;
};

/* The period is raised to the shortest that we allow. */
uint64_t ticker_period(uint64_t asked);

struct ticker ticker_new(uint64_t period);

/* What has fallen due since the last call. The count is 0 if it is too early for a tick. */
struct span ticker_tick(struct ticker *ticker);

/* Where the periods that have been counted end. */
static inline uint64_t ticker_counted_until(const struct ticker *ticker) {
    return ticker->start + ticker->periods * ticker->period;
}

/* The time of the first of so many ticks, if the last is now. Signal-safe. */
static inline uint64_t ticker_first_of(uint64_t period, uint64_t count) {
    return clock_now() - (count ? count - 1 : 0) * period;
}

/* Returns the time of the next tick. `cpu_used` is the CPU time of the last tick, and is used to keep the
 * thread under a quarter of a processor. */
uint64_t ticker_next(const struct ticker *ticker, uint64_t cpu_used);

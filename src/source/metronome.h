/* The ticks of a thread that samples others. Each stands for the time since the one before, so a late tick
 * loses none. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct metronome {
    uint64_t period;
    uint64_t start, counted_until;
    uint64_t periods, ticks; /* so far */
};

/* Samples, and the nanoseconds that they stand for. */
struct span {
    uint64_t count, value;
};

/* The period is raised to the shortest that we allow. */
uint64_t metronome_period(uint64_t asked);

struct metronome metronome_new(uint64_t period);

/* What has passed since the last call. The count is 0 if it is too early for a tick. */
struct span metronome_tick(struct metronome *metronome);

/* The time since the last tick, which the next will then not count. */
uint64_t metronome_take_rest(struct metronome *metronome);

/* When to tick next. `cpu_used` by the last tick keeps the thread under a quarter of a processor. */
uint64_t metronome_next(const struct metronome *metronome, uint64_t cpu_used);

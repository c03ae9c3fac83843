/* Wall-clock samples that found a thread running, and wait for a stack from the thread itself. Signal-safe;
 * any two threads may use one at once. */
#pragma once
#include "source/ticker.h"

/* Zero at first. */
struct pending_samples {
    _Atomic uint64_t packed; /* the places at which the thread was found, above the samples */
};

/* A thread that has not moved, as it waits for a processor, needs only one stack for all of its samples. */
void pending_samples_add(struct pending_samples *pending, uint64_t samples, bool has_moved);

/* Takes the samples of at most so many places. */
uint64_t pending_samples_take(struct pending_samples *pending, uint64_t places);

/* Takes those beyond so many places. */
uint64_t pending_samples_trim(struct pending_samples *pending, uint64_t places);

static inline bool pending_samples_is_due(const struct pending_samples *pending) {
    return pending->packed != 0;
}

/* For stacks that come once in `gap` of the thread's CPU time: how many places one may stand for, and how
 * many may wait. More would give a stack time in which it was not seen. */
struct pending_limits {
    uint64_t per_stack, waiting;
};
struct pending_limits pending_samples_limits(uint64_t gap, uint64_t wall_period);

/* A tick that waits for a processor tends to get one just as a thread blocks, and so misses work in short
 * pieces. The thread's CPU time shows how much at least. Zero at first. */
struct unseen_work {
    int64_t time; /* CPU time for which there are no running samples yet */
};

/* How many of a tick's samples to count as running although the thread was not seen working. `cpu_used` is
 * the thread's since the tick before. */
uint64_t unseen_work_claim(struct unseen_work *unseen, const struct ticker *ticker, uint64_t samples,
                           uint64_t cpu_used, bool seen_working);

/* Samples in order of time, in bounded memory: when it fills up, its times get coarser. Not thread-safe. */
#pragma once
#include "base/array.h"
#include "profile/merge.h"
#include "source/recorder.h"

/* `rows` is a profile only so that the merger can work on it: just its samples, frees and intervals are used.
 * Their `stack` holds the id of the store's entry, which stands for the stack, the thread and the event. */
struct timeline {
    struct profile rows;
    struct merger merger;
};

/* The caller owns the result, if not NULL. Without `timed` it only adds up. */
struct timeline *timeline_new(bool timed, uint64_t memory_limit);
void timeline_free(struct timeline *timeline_or_null);

/* From now on, as if it had been made with `timed`. */
void timeline_keep_times(struct timeline *timeline);

/* The time is since the epoch. These three are false when memory runs out. */
bool timeline_add(struct timeline *timeline, uint32_t entry, struct timed_amount amount);
bool timeline_add_block(struct timeline *timeline, struct block_event event);
bool timeline_add_all(struct timeline *timeline, const struct timeline *from);

/* For an amount that is a duration. A wait under a millisecond is kept only as the continuation of another.
 */
void timeline_add_interval(struct timeline *timeline, enum event_id event, uint32_t entry,
                           struct timed_amount amount);

/* Its `stack` is the entry, and it has no kind. */
struct interval interval_of_amount(uint32_t entry, struct timed_amount amount);

void timeline_empty(struct timeline *timeline);

struct held_sample {
    uint32_t entry;
    struct timed_amount amount;
};

/* Zero-initialised is empty; free(items) releases it. */
typedef ARRAY(struct held_sample) held_samples;

/* Leaves at most `allowed` samples, which is above 0. A sample's chance of staying is proportional to its
 * value, and it takes over the weight of the dropped ones. So the total is exact, and each stack's share is
 * right on average. False if there were no more than `allowed`. */
bool rate_limit_thin(held_samples *held, uint64_t allowed);

/* Samples in order of time, in bounded memory: when it fills up, its times get coarser. Not thread-safe. */
#pragma once
#include "profile/merge.h"
#include "sigsafe/journal.h"

/* Its rows are those of a profile that has nothing else, and their `stack` is an entry of the store. */
struct timeline {
    struct profile rows;
    struct merger merger;
};

/* The caller owns the result, if not NULL. Without `timed` it only adds up. */
struct timeline *timeline_new(bool timed, uint64_t memory_limit);
void timeline_free(struct timeline *timeline_or_null);

/* The time is since the epoch. False when memory runs out. */
bool timeline_add(struct timeline *timeline, uint32_t entry, struct timed_amount amount);

void timeline_empty(struct timeline *timeline);

/* Thins one event's samples to so many a second. Those that stay take over the weight of the others, so the
 * total is exact and each stack's share is right on average. Not thread-safe. */
#pragma once
#include "base/array.h"
#include "sigsafe/journal.h"

struct held_sample {
    uint32_t entry;
    struct timed_amount amount;
};

/* Zero-initialised is empty; free(items) releases it. */
typedef ARRAY(struct held_sample) held_samples;

/* Leaves at most `allowed` samples, which is above 0. Each is chosen with a chance that follows its value.
 * False if there were no more than that. */
bool rate_limit_thin(held_samples *held, uint64_t allowed);

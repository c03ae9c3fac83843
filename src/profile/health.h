/* Counts an event's broken and coarse samples. */
#pragma once
#include "profile/profile.h"

enum { MAX_BREAK_REASONS = 12 };

struct health {
    uint64_t samples, value;
    uint64_t value_by_state[STATE_COUNT];
    uint64_t truncated, overflowed;
    uint64_t coarse; /* samples with a frame that has BCI_COARSE */
    uint64_t broken; /* the sum of `breaks` */
    struct break_count {
        const char *marker; /* borrowed from the profile */
        uint64_t samples;
    } breaks[MAX_BREAK_REASONS];
    unsigned break_reasons;
};

/* A sample counts under the marker nearest its root. False when memory runs out. */
bool health_measure(struct health *health, const struct profile *profile, uint32_t event);

/* Whether the CPU's samples stand for clearly less time than the process used. */
bool health_misses_cpu_time(const struct health *health, const struct profile *profile, uint32_t event);

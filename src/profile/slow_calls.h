/* Where the slow calls of one method, or the slow spans of one name, spent their time. */
#pragma once
#include "profile/calls.h"

enum part {
    PART_RUNNING,
    PART_READY,
    PART_LOCKS,
    PART_IO,
    PART_SLEEP,
    PART_PAUSE,
    PART_OTHER,
    PART_UNKNOWN,
    PART_COUNT
};
extern const char *const part_names[PART_COUNT];

/* The parts add up to the duration. */
struct time_split {
    uint64_t duration, parts[PART_COUNT];
};

struct slow_call {
    const struct interval *interval;
    struct time_split split;
};

/* A thread's state and the frames nearest the leaf, with the time that one call spends there on average. */
struct call_place {
    uint32_t text; /* in `texts` */
    uint64_t slow, usual;
    uint64_t samples; /* in all the slow calls */
};

struct slow_calls {
    ARRAY(struct slow_call) calls; /* the slowest first */
    struct time_split average;
    ARRAY(struct call_place) places; /* first those at which slow calls spend the most beyond usual ones */
    struct strings texts;
    uint64_t usual_count; /* 0 if the profile does not have the other calls */
};

/* A call is slow if it reached the threshold. Without a threshold, the slowest hundredth are. Only the kind
 * and the name in `totals` must be set. False when memory runs out. Call slow_calls_clear in either case. */
bool slow_calls_find(struct slow_calls *found, const struct profile *profile,
                     const struct call_totals *totals);
void slow_calls_clear(struct slow_calls *found);

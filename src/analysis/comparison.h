/* What has changed between two sets of runs. The converter works it out, and the writers show it. */
#pragma once
#include "profile/profile.h"

enum side { BEFORE, AFTER, SIDES };

struct change {
    uint32_t name;       /* in `names` */
    double means[SIDES]; /* over the runs: in the event's unit, or as shares */
    double noise;        /* a difference up to this may be chance */
    double sampling;     /* the standard deviation that sampling alone gives the difference */
    bool passes_on;      /* as in struct method_sum, on each side that has it */
    bool is_gated;       /* it may fail the comparison */
    bool fails;
};

struct compared_event {
    uint32_t name;
    uint64_t unit;
    struct change total; /* always in the event's unit */
    /* By their totals: the surest changes first, and then the largest of the others. */
    ARRAY(struct change) methods;
    /* The fraction by which a method with a tenth of the total must grow to exceed the noise. */
    double least_growth;
};

struct comparison {
    struct strings names;
    struct compared_side {
        uint32_t name, runs;
        double duration; /* the mean, or 0 */
    } sides[SIDES];
    ARRAY(struct compared_event) events;
    ARRAY(uint32_t) left_out; /* the names of the events that only one side has */
    bool in_shares;
    bool has_limit, fails;
    double limit; /* the fraction by which something may grow */
};

static inline double change_size(const struct change *change) {
    return change->means[AFTER] > change->means[BEFORE] ? change->means[AFTER] - change->means[BEFORE]
                                                        : change->means[BEFORE] - change->means[AFTER];
}

static inline bool change_exceeds_noise(const struct change *change) {
    return change_size(change) > change->noise;
}

/* Adds up what held the program back: pauses, throttling, and the threads that others waited for. */
#pragma once
#include "profile/profile.h"

/* With several processes, this is of the one that had the longest pause. */
struct pause_totals {
    const struct interval *longest; /* NULL if there was none */
    uint64_t count, time, of_collector;
};
struct pause_totals pauses_add_up(const struct profile *profile);

/* With several processes, this is of the one that has the highest reading. */
struct throttling {
    uint64_t time, quota; /* the quota in thousandths of a core */
    uint32_t labels;
};
struct throttling throttling_add_up(const struct profile *profile);

struct awaited_place {
    uint32_t text;
    uint64_t time;
};

/* Where the awaited threads were, each with its state or its name. */
struct awaited_threads {
    struct strings texts;
    ARRAY(struct awaited_place) places; /* the longest first */
    uint64_t count, time, longest;
};

/* For EVENT_HOLDER or EVENT_TTSP. False when memory runs out. Call awaited_threads_clear either way. */
bool awaited_threads_find(struct awaited_threads *found, const struct profile *profile, enum event_id event);
void awaited_threads_clear(struct awaited_threads *found);

/* Counts every traced call and every span by its name and its duration. The counters last as long as the
 * process, so a call needs no lock to reach them. Any thread; not signal-safe. */
#pragma once
#include "base/event_types.h"

#include <stdatomic.h>

enum { MAX_TIMED_NAMES = 1 << 18, DURATION_STRIPES = 8 };

struct timed_name {
    const char *text;
    uint64_t threshold;
    enum event_id event;
    uint32_t number;                            /* from 1 */
    _Atomic uint32_t run;                       /* of a method: the last that had it rewritten */
    _Atomic int32_t before_super;               /* constructors whose superclass's has not returned yet */
    _Atomic uint32_t stripes[DURATION_STRIPES]; /* threads use different ones, so as not to share counters */
};

/* It is made if there is none. NULL when there is no room. */
struct timed_name *timed_name_for(enum event_id event, const char *text, uint64_t threshold);

/* NULL if there is no such name yet. */
struct timed_name *timed_name_if_any(enum event_id event, const char *text, uint64_t threshold);

extern struct timed_name *_Atomic timed_names[MAX_TIMED_NAMES];

/* NULL if no name has that number. */
static inline struct timed_name *timed_name_numbered(uint32_t number) {
    return atomic_load_explicit(&timed_names[number % MAX_TIMED_NAMES], memory_order_acquire);
}

/* False when there is no room. The outcome is not OUTCOME_UNFINISHED. */
bool durations_add(struct timed_name *name, unsigned stripe, enum call_outcome outcome, uint64_t nanoseconds);

/* Visits the counts so far, and resets them. `duration` is within 0.8% of each call's own. */
typedef void duration_visitor(const struct timed_name *name, enum call_outcome outcome, uint64_t duration,
                              uint64_t count, void *context);
void durations_drain(duration_visitor *visit, void *context);

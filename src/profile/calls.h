/* Traced calls and spans, as a profile holds them. */
#pragma once
#include "profile/profile.h"

/* Shorter traced calls are only samples, and have no interval. */
#define SHORTEST_CALL_INTERVAL UINT64_C(1000000)

/* As "pkg.Class.method", for the traced method on top of that stack. A string of the profile. */
uint32_t call_name(struct profile *profile, uint32_t stack);

/* Whether the frame is of the method with such a name. */
bool frame_is_of_call(const struct profile *profile, const struct frame *frame, const char *name);

enum call_outcome call_outcome(const struct profile *profile, uint32_t stack);

/* Use it when a later profile of the same run follows, since that one lists those calls again. */
void profile_drop_unfinished_calls(struct profile *profile);

/* The calls of one method, or the spans of one name. */
struct call_totals {
    uint32_t kind, name;
    uint64_t count, by_outcome[OUTCOME_COUNT];
    uint64_t time;
    uint64_t p50, p90, p99, p999, longest;
};
typedef ARRAY(struct call_totals) call_totals_list;

/* Appends the totals of each method and span name, those with the most time first. False when memory runs
 * out. */
bool calls_add_up(const struct profile *profile, call_totals_list *totals);

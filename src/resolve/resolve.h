/* Copies a recording's samples into a profile. Handlers may go on adding meanwhile. Needs the peek guard. */
#pragma once
#include "base/event_types.h"
#include "resolve/timeline.h"
#include "source/recorder.h"

#define NO_EVENT_ROW UINT32_MAX

/* It remembers the rows that it has made, so the profile can grow piece by piece. */
struct resolver;

/* The caller owns the result, if not NULL. It borrows both. */
struct resolver *resolver_new(const struct recording *recording, struct profile *profile);
void resolver_free(struct resolver *resolver_or_null);

/* From now on it leaves out the snapshots of these events. */
void resolver_leave_out(struct resolver *resolver, event_set snapshots);

/* Each includes those before it. */
enum resolving {
    RESOLVE_NEW,       /* the timeline's rows, and the overflow, series and user events that are new */
    RESOLVE_SNAPSHOTS, /* also the snapshots, which replace those of the last call */
    RESOLVE_ALL,       /* also the samples that have no time, and the calls that are unfinished */
};

/* `event_rows` gives each of the store's events its row in the profile, or NO_EVENT_ROW to leave it out.
 * `epoch` turns the recording's own times into times of day. Check the profile's out_of_memory. */
void resolve_samples(struct resolver *resolver, const uint32_t event_rows[EVENT_COUNT],
                     const struct timeline *timeline, enum resolving extent, uint64_t epoch);

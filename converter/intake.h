/* Where a reader puts one input. It keeps only the events and times that were asked for, and only as much
 * detail as the output can show, so that memory follows the number of distinct stacks. */
#pragma once
#include "converter/arguments.h"
#include "converter/bounds.h"
#include "profile/merge.h"

/* Of an input that does not say what it has counted. It passes any choice of events. */
#define EVENT_NAME_UNKNOWN "samples"

struct intake {
    const struct conversion *conversion;
    struct merger merger; /* readers add every other kind of row through this */
    /* A reader may set it: with no event chosen, take CPU, wall and perf samples only. */
    bool only_executions;
    bool wanted[MAX_EVENT_KINDS], too_many_events;
    uint64_t held[MAX_EVENT_KINDS]; /* how many samples the input has */
    bool has_times, window_known;
    uint64_t from, to;
    struct profile_times span;
};

/* Call intake_clear either way. */
bool intake_init(struct intake *intake, const struct conversion *conversion, struct error *error);
void intake_clear(struct intake *intake);

uint32_t intake_event(struct intake *intake, const char *name, struct event event);

/* A reader that knows the input's span before its samples says so. Call it at most once. */
void intake_set_span(struct intake *intake, struct profile_times span);

void intake_add(struct intake *intake, struct sample sample);

/* Checks the profile, which stays the intake's, and applies the window if that is still to do. */
bool intake_finish(struct intake *intake, struct error *error);

/* As "cpu (12 samples), alloc (3 samples)", or "no samples". */
void intake_describe(const struct intake *intake, FILE *out);

static inline uint32_t intake_marker(struct intake *intake, const char *name) {
    return merge_frame(&intake->merger,
                       (struct frame){.kind = KIND_MARKER, .name = merge_text(&intake->merger, name)});
}

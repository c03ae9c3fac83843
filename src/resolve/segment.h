/* One stretch of a run: its stacks, the times of its samples, and the time that it took. A loop, a period and
 * a slice of a window each have one, in the agent and in the CLI alike. Not thread-safe. */
#pragma once
#include "base/event_types.h"
#include "resolve/process_facts.h"
#include "resolve/resolve.h"
#include "resolve/timeline.h"

struct process_clocks {
    uint64_t wall;        /* by clock_now */
    uint64_t cpu, system; /* `system` is the kernel's part of `cpu` */
};

struct segment {
    struct recording *recording; /* NULL until segment_reserve */
    struct timeline *timeline;
    struct timeline *unsent; /* what a feed has yet to take, or NULL; the feed owns it */
    struct segment *earlier; /* owned: the slice before this one, or NULL */
    uint64_t epoch;          /* added to clock_now, it gives the time of day */
    uint64_t start;          /* since the epoch */
    struct process_clocks used, latest;
    uint64_t stopped; /* while the engines start, and between a stop and a resume */

    /* Of the intervals that have ended since the reader set these to 0. */
    uint64_t longest_pause, longest_call;

    /* Samples wait here for up to a second, if their event has a rate limit. */
    held_samples held[EVENT_COUNT];
    uint64_t held_since;
    bool thinned;

    bool keeps_symbols; /* the kernel's, which it could not read again by itself */
    bool abandoned;     /* a handler never returned, so the recording cannot be freed */
};

/* What is the same for all the segments of a run. It borrows the texts and the settings. */
struct run_description {
    const struct sampling_settings *settings;
    pid_t pid;
    struct process_facts facts;
    struct recorded_event {
        const char *name; /* NULL for an event that is not recorded */
        const char *engine;
        enum unit unit;
        uint64_t asked_interval, interval;
    } events[EVENT_COUNT];
};

/* The description borrows the settings' names. */
void describe_perf_events(struct run_description *run, const struct perf_settings *settings);
void describe_event(struct run_description *run, enum event_id event, const char *engine,
                    uint64_t asked_interval, uint64_t interval);

/* The caller owns the result, if not NULL. segment_free frees the earlier slices too. */
struct segment *segment_new(void);
void segment_free(struct segment *segment_or_null);

/* Makes the recording and the timeline, if they are missing. `vm` must outlive the segment. Needs the peek
 * guard. */
bool segment_reserve(struct segment *segment, const struct hotspot *vm, bool timed, uint64_t memory_limit);

/* Both take the present time. The segment counts the time between a start and the next stop. */
void segment_start_clocks(struct segment *segment, struct process_clocks now);
void segment_advance_clocks(struct segment *segment, struct process_clocks now);

/* Moves samples from the journal to the timeline. Call it before the journal fills. Those with a rate limit
 * are held. */
void segment_drain(struct segment *segment, const struct sampling_settings *settings);

/* Applies the rate limit to the held samples, for the time since the last call, and moves those that stay to
 * the timeline. */
void segment_release_held(struct segment *segment, const struct sampling_settings *settings);

/* Adds the events, times and facts to the resolver's profile, and the samples as resolve_samples does. */
void segment_resolve(const struct segment *segment, const struct run_description *run,
                     struct resolver *resolver_or_null, struct profile *profile,
                     const struct timeline *timeline, enum resolving extent);

/* Adds the whole segment to a profile that has no events yet. False when memory runs out. */
bool segment_fill_profile(const struct segment *segment, const struct run_description *run,
                          struct profile *profile);

/* Counts the samples, including those of the earlier slices. */
uint64_t segment_samples(const struct segment *segment);

/* Drops the samples and the time so far. The stacks stay, so handles to them remain good. */
void segment_empty(struct segment *segment);

/* Where a reader puts one input. It keeps only the events and times that were asked for, and only as much
 * detail as the output can show, so that memory follows the number of distinct stacks. */
#pragma once
#include "base/writer.h"
#include "converter/arguments.h"
#include "converter/bounds.h"
#include "profile/merge.h"

/* The event of an input that does not say what it has counted. Every selection of events keeps it. */
#define EVENT_NAME_UNKNOWN "samples"

struct loader {
    const struct conversion *conversion;
    struct merger merger; /* readers add every other kind of row through this */
    /* A reader may set it: with no event chosen, take CPU, wall and perf samples only. */
    bool only_executions;
    bool only_span; /* a reader may stop once it has set the span */
    /* Borrowed. Gets the first counts of an input that has two for each stack, if they are wanted. */
    struct loader *earlier;
    bool has_earlier;
    uint64_t scale; /* see fractions.h */
    bool wanted[MAX_EVENT_KINDS], too_many_events;
    uint32_t trace_row_plus_one;             /* 0 until the input has traced calls */
    uint64_t sample_counts[MAX_EVENT_KINDS]; /* of each event in the input, kept or not */
    bool has_times, range_known;
    uint64_t from, to; /* the range of --from and --to */
    struct profile_times span;
    struct profile_times blocks; /* from the first native allocation or free to the last */
};

/* Call loader_clear afterwards, also on failure. */
bool loader_init(struct loader *loader, const struct conversion *conversion, struct error *error);
void loader_clear(struct loader *loader);

uint32_t loader_event(struct loader *loader, const char *name, struct event event);

/* Removes the samples that were added for an event which turned out not to be wanted. */
void loader_drop_event(struct loader *loader, uint32_t event);

/* For a reader that knows the input's time span before it reads the samples. Call it at most once. */
void loader_set_span(struct loader *loader, struct profile_times span);

/* Whether the event's samples are kept. Traced calls can be kept without being wanted, to select the samples
 * of other events. */
bool loader_needs(const struct loader *loader, uint32_t event);

void loader_add(struct loader *loader, struct sample sample);
void loader_add_free(struct loader *loader, struct block_free freed);
void loader_add_interval(struct loader *loader, struct interval interval);
void loader_add_durations(struct loader *loader, struct duration_count row);

/* Whether the input has any, kept or not. */
bool loader_has_samples(const struct loader *loader);

/* Checks the profile, and applies --from and --to if that has not been done yet. The loader still owns the
 * profile. */
bool loader_finish(struct loader *loader, struct error *error);

/* As "cpu (12 samples), alloc (3 samples)", or "no samples". */
void loader_describe(const struct loader *loader, struct writer *out);

static inline uint32_t loader_marker(struct loader *loader, const char *name) {
    return merge_frame(&loader->merger,
                       (struct frame){.kind = KIND_MARKER, .name = merge_text(&loader->merger, name)});
}

static inline uint64_t saturated_product(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

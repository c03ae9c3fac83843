/* Fills a profile without repeating a row, so that its size follows the number of distinct stacks. */
#pragma once
#include "base/hash_table.h"
#include "profile/profile.h"

/* Begin with `(struct merger){.profile = profile}`; the profile need not be empty. Not thread-safe.
 * A failure sets the profile's out_of_memory, so check that once, at the end. */
struct merger {
    struct profile *profile; /* borrowed */
    /* Times are rounded down to this many nanoseconds. 0 keeps them; GRAIN_UNTIMED drops them. */
    uint64_t grain;
    /* If not 0, the grain grows whenever there are this many sample rows, which keeps their number near the
     * limit. */
    uint32_t sample_limit;
    bool may_lack_frees;   /* more frees may come, so native blocks must not be matched yet */
    uint32_t outer_labels; /* a row that profile_merge puts before the labels of every sample, or 0 */
    /* Shorter intervals are left out. With a limit it grows like the grain. */
    uint64_t shortest_interval;
    uint64_t shortest_pause;       /* likewise for pauses, which may have half of the rows */
    uint64_t shortest_wait;        /* likewise for those about locks; it does not grow */
    struct idmap latest_intervals; /* by a hash of all but the times */
    struct row_index frames, stacks, threads, labels, samples, notes, facts, files, addresses, durations;
    uint32_t last_callees[1024]; /* a cache */
};

#define GRAIN_UNTIMED UINT64_MAX

/* Adds all of `piece`, which must pass profile_is_sound. The time that this takes depends only on the piece.
 * Events are matched by name and unit. Their losses are added up, and so is the CPU time. False when memory
 * runs out. */
bool profile_merge(struct merger *merger, const struct profile *piece);

/* Rounds the times of the samples that are there already too, and joins the rows that then agree. */
void merger_set_grain(struct merger *merger, uint64_t grain);

/* For samples and intervals that were pushed directly. */
void merger_keep_to_limit(struct merger *merger);

/* Frees the indexes. The profile stays. */
void merger_clear(struct merger *merger);

/* Like merger_clear, but also records in the profile which intervals were left out. Use it if the profile is
 * kept. */
void merger_finish(struct merger *merger);

/* Records in a profile which intervals the merger has left out. */
void merger_state_losses(const struct merger *merger, struct profile *profile);

/* Each returns the row that equals the given one, and adds it if there is none. */
uint32_t merge_frame(struct merger *merger, struct frame frame);
uint32_t merge_stack(struct merger *merger, uint32_t caller, uint32_t frame);
uint32_t merge_thread(struct merger *merger, struct thread thread);
uint32_t merge_label(struct merger *merger, struct label label);
uint32_t merge_event(struct merger *merger, struct event event);

/* Sums saturate. */
void merge_sample(struct merger *merger, struct sample sample);

/* An interval that begins where an otherwise equal one ends becomes a part of that one, if it is about a
 * lock. */
void merge_interval(struct merger *merger, struct interval interval);
void merge_durations(struct merger *merger, struct duration_count row);
void merge_fact(struct merger *merger, struct fact fact);
void merge_note(struct merger *merger, const char *text);

/* Widens `sum` to cover `times`. If either has no start, their durations are added. */
void times_cover(struct profile_times *sum, struct profile_times times);

static inline void merge_times(struct merger *merger, struct profile_times times) {
    times_cover(&merger->profile->times, times);
}

static inline uint32_t merge_text(struct merger *merger, const char *text) {
    return strings_add(&merger->profile->strings, text);
}

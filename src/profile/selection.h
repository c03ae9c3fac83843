/* Picks the samples that the user's patterns and thread states keep. */
#pragma once
#include "base/hash_table.h"
#include "base/settings.h"
#include "profile/profile.h"

/* What the names of a stack have matched. Combine those of its frames with |. */
typedef uint8_t matches;
enum { MATCHES_INCLUDE = 1, MATCHES_EXCLUDE = 2 };

/* An include or exclude pattern is a whole name, with an optional * first or last. */
matches filter_match(const struct report_settings *settings, const char *name);

/* If both kinds of pattern match, the stack is excluded. */
bool filter_keeps(const struct report_settings *settings, matches found);

static inline bool filter_keeps_state(const struct report_settings *settings, uint32_t state) {
    return state == STATE_NONE || !settings->states || settings->states & 1U << state;
}

/* Replaces filter_match with another way of matching, such as regular expressions. */
struct matcher {
    matches (*match)(const void *context, const char *name);
    const void *context;
};

/* Makes `view` a profile with only the kept samples and intervals. An interval without a stack is always
 * kept. The view borrows every other table. False when memory runs out. Call profile_view_free either way. */
bool profile_select(const struct profile *profile, const struct report_settings *settings,
                    const struct matcher *matcher_or_null, struct profile *view);

void profile_view_free(struct profile *view);

typedef ARRAY(matches) match_list;

/* What the rows of a growing profile have matched. Zero-initialised is empty. */
struct known_matches {
    match_list frames, stacks, threads, labels;
    struct idmap interval_names; /* by string */
};

/* Matches the rows that are new since the last call. False when memory runs out. */
bool known_matches_update(struct known_matches *known, const struct profile *profile,
                          const struct report_settings *settings, const struct matcher *matcher_or_null);
bool sample_is_selected(const struct sample *sample, const struct report_settings *settings,
                        const struct known_matches *known);

/* Like profile_select, but it matches only the rows that are new since the last call. */
bool profile_select_again(const struct profile *profile, const struct report_settings *settings,
                          const struct matcher *matcher_or_null, struct known_matches *known,
                          struct profile *view);
void known_matches_clear(struct known_matches *known);

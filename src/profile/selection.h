/* Picks the samples that the user's patterns and thread states keep. */
#pragma once
#include "profile/filter.h"
#include "profile/profile.h"

/* Reads the patterns in some other way than filter_match does. */
struct matcher {
    matches (*match)(const void *context, const char *name);
    const void *context;
};

/* Makes `view` a profile with only the kept samples. It borrows every other table, so release it with
 * free(view->samples.items), also after a failure. False when memory runs out. */
bool profile_select(const struct profile *profile, const struct report_settings *settings,
                    const struct matcher *matcher_or_null, struct profile *view);

typedef ARRAY(matches) match_list;

/* What the rows of a growing profile have matched. Zero-initialised is empty. */
struct known_matches {
    match_list frames, stacks, threads, labels;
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

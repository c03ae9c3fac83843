/* The traced methods and the spans, each with its percentiles and its slow calls. */
#pragma once
#include "profile/slow_calls.h"

enum { MOST_CALL_NAMES = 20 };

struct explained_calls {
    struct explained_name {
        struct call_totals totals; /* its count is 0 if the file has only the recorded calls */
        struct slow_calls slow;    /* of its places, only those that stand out are left */
    } names[MOST_CALL_NAMES];      /* those with the most time first */
    uint32_t count, left_out;
};

/* Only the first `most_explained` names that have slow calls get them. False when memory runs out. Call
 * explained_calls_clear either way. */
bool explained_calls_find(struct explained_calls *found, const struct profile *profile,
                          uint32_t most_explained);
void explained_calls_clear(struct explained_calls *found);

/* The string, or "" if it has none. */
const char *interval_label(const struct profile *profile, const struct interval *interval, const char *key);

static inline const char *explained_name(const struct profile *profile, const struct explained_name *name) {
    return name->totals.name ? profile_text(profile, name->totals.name) : "(no name)";
}

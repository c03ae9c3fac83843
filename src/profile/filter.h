/* The include and exclude patterns: a whole name, with an optional * first or last. */
#pragma once
#include "base/settings.h"

/* What the names of a stack have matched. Combine those of its frames with |. */
typedef uint8_t matches;
enum { MATCHES_INCLUDE = 1, MATCHES_EXCLUDE = 2 };

matches filter_match(const struct report_settings *settings, const char *name);

/* Exclusion wins. */
bool filter_keeps(const struct report_settings *settings, matches found);

static inline bool filter_keeps_state(const struct report_settings *settings, uint32_t state) {
    return state == STATE_NONE || !settings->states || settings->states & 1U << state;
}

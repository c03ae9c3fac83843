/* Implements the options `latency` and `tag`. */
#pragma once
#include "base/settings.h"
#include "profile/profile.h"

/* Says that a profile has been narrowed in this way, and to what. */
#define FACT_SELECTION "selection"

/* Leaves only what happened inside the chosen calls and spans, with notes on what may be missing. False if
 * the profile has no call or span at all. Check its out_of_memory. */
bool profile_keep_within_calls(struct profile *profile, const struct report_settings *settings);

/* Says why an event has no samples, as far as the profile and the run's settings show. */
#pragma once
#include "base/settings.h"
#include "profile/profile.h"

/* Adds a note for each such event that the settings ask for. Do not call it on a profile that will be merged
 * with others. */
void profile_explain_no_samples(struct profile *profile, const struct sampling_settings *settings);

/* Copies a recording's samples into a profile. Handlers may go on adding meanwhile. Needs the peek guard. */
#pragma once
#include "profile/profile.h"
#include "source/recording.h"

#define NO_EVENT_ROW UINT32_MAX

/* `event_rows` gives each of the store's events its row in the profile, or NO_EVENT_ROW to leave it out.
 * Check profile_is_sound afterwards. */
void resolve_samples(const struct recording *recording, const uint32_t event_rows[STORE_EVENTS],
                     struct profile *profile);

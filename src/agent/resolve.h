/* Copies a recording's samples into a profile. Handlers may go on adding meanwhile. Needs the peek guard. */
#pragma once
#include "profile/profile.h"
#include "source/recording.h"

/* `event_rows` gives each of the store's events its row in the profile. Check profile_is_sound afterwards. */
void resolve_samples(const struct recording *recording, const uint32_t event_rows[STORE_EVENTS],
                     struct profile *profile);

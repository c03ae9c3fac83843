/* What a profile says of the moment of its end: the native memory that was held, and the calls that were
 * still running. Each profile of a loop says that anew, so a sum may take it only from the latest of each
 * process. */
#pragma once
#include "profile/profile.h"

bool profile_has_end_state(const struct profile *profile);

/* Drops what a later profile of the same process says again. */
void profile_drop_end_state(struct profile *earlier, const struct profile *later);

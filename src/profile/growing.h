/* Finds the stacks whose memory keeps growing, in an event that shows growth. */
#pragma once
#include "profile/calltree.h"

/* Builds the same calls as calltree_build does from the roots, but each value is steady growth: the lesser of
 * what the call has gained in the last two quarters of the profile. A pool that has levelled off has none,
 * and neither has a buffer that is only in use at the end. Each count is the sum of the two gains. */
bool growing_build(struct calltree *tree, const struct profile *profile, uint32_t event,
                   const struct report_settings *settings);

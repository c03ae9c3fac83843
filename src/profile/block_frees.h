/* Matches native blocks with their frees. A sample has an address only so that a later free can name it. Once
 * both are known, neither is needed, and the sample can be added up with others. */
#pragma once
#include "profile/profile.h"

/* Gets a copy of a block's sample, with the time of its end. */
typedef void block_end_listener(struct sample ended, void *context);

/* Clears the address of each block that has been freed, or whose address a newer block has reused, and drops
 * those frees. Looks only at the frees from `first_free` on, and at the samples from `since` to `until`,
 * which must be complete. The samples keep their rows. The listener may be NULL, and may add rows. False when
 * memory runs out. */
bool block_frees_match(struct profile *profile, uint32_t first_free, uint64_t since, uint64_t until,
                       block_end_listener *listener, void *context);

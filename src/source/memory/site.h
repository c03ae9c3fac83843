/* Decides which stacks count as one allocation site for base/growth.h. A pool must not seem to grow when it
 * is refilled from another line of the same function, or after that function has been compiled. */
#pragma once
#include "source/recorder.h"

/* Returns an id that is equal for entries whose stacks have the same functions. The entry may be 0. Needs the
 * peek guard. */
uint32_t site_of_entry(struct recording *recording, uint32_t entry);

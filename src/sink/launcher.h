/* The CLI that launched this process, or an ancestor. No descriptor is kept, since the program may close any.
 */
#pragma once
#include "base/channel.h"

#include <stdint.h>

struct launcher {
    char channel_name[64], secret[40];
    uint64_t began, deadline; /* by clock_now */
    uint64_t run;             /* tells this run from others in the same process */
};

/* Takes the leading fields of LAUNCH_VARIABLE's value, and leaves `*value` at the items. */
bool launcher_parse(struct launcher *launcher, char **value);

/* A channel for the caller to close, or -1 if the CLI no longer listens. */
int launcher_connect(const struct launcher *launcher);

/* Also true of one that is stopped, or too busy to answer. */
bool launcher_is_there(const struct launcher *launcher);

/* Whether the CLI now samples that process from outside. Allocates nothing, so it can be called before any
 * exec. */
bool launcher_request_outside(const struct launcher *launcher, const struct outside_request *request);

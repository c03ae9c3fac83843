/* Says how to get the names of JavaScript and Python functions. */
#pragma once
#include "profile/profile.h"

/* Adds a note to the profile of one process, if that runs such code and has no names for it. `program` is the
 * kernel's name for the process. */
void profile_explain_missing_names(struct profile *profile, const char *program);

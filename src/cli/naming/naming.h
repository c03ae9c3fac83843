/* The part of naming that is left to the CLI. */
#pragma once
#include "cli/naming/lines.h"

/* Names the kernel frames of one process's profile and the native ones that have no name so far. Adds native
 * lines if asked to. A second call does nothing. False when memory runs out, and then the profile can only be
 * freed. Not thread-safe. */
bool naming_finish(struct profile *profile, bool with_lines, const struct lines_origin *origin);

/* Which build of the agent fits a target's C library. `given` is the user's choice, or NULL for one of ours.
 */
#pragma once
#include "base/error.h"

#include <limits.h>

/* An absolute `given` need not exist, since it may be in the target's file system only. */
bool library_for_libc(const char *given, bool musl, char path[PATH_MAX], struct error *error);

/* Chooses by the executable's ELF interpreter. A script or a static program gets the build for this
 * system. */
bool library_for_program(const char *given, const char *executable, char path[PATH_MAX], struct error *error);

/* False if this file was built for the other C library. */
bool library_fits(int file, const char *path, bool musl, struct error *error);

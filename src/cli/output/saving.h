/* Puts a command's result where the user asked. A NULL path is standard output. */
#pragma once
#include "options/options.h"
#include "profile/profile.h"

#include <sys/types.h>

/* Before anything starts: expands the file's pattern, and proves that it can be written. The caller frees the
 * path. A detached run's file is the target's to check. */
bool saving_prepare(const struct options *options, pid_t pid, char **path, struct error *error);

/* `keeper` is a process that still has the data, or 0. */
bool save_profile(const struct profile *profile, const struct options *options, const char *path,
                  pid_t keeper, struct error *error);

bool save_reply(const char *reply, const char *path, struct error *error);

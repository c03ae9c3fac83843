/* Puts a command's result where the user asked. A NULL path is standard output. */
#pragma once
#include "base/error.h"
#include "options/options.h"
#include "profile/profile.h"

#include <sys/types.h>
#include <time.h>

/* Before anything starts: expands the file's pattern, and proves that it can be written. The caller frees the
 * path. A detached run's file is the target's to check. */
bool saving_prepare(const struct options *options, pid_t pid, char **path, struct error *error);

/* `data_holder` is a process that still has the data, or 0. */
bool save_profile(struct profile *profile, const struct options *options, const char *path, pid_t data_holder,
                  struct error *error);

bool save_reply(const char *reply, const char *path, struct error *error);

/* These name the files that the CLI writes for -f. Each result is for the caller to free, or NULL. */

/* Fills in the process's variables, so that the pattern can outlive it. Those of another user's process, or a
 * container's, must be plain names, or it could choose where we write. */
char *file_pattern_for(const char *pattern, pid_t pid, struct error *error);

/* `filled` is from file_pattern_for. */
char *file_name_for(const char *filled, pid_t pid, time_t time, unsigned long sequence, struct error *error);

/* Both steps, for a single file. */
char *file_name_now(const char *pattern, pid_t pid, struct error *error);

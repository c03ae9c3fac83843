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

/* The path that -f stands for when the CLI writes it. For the caller to free, or NULL. The variables of
 * another user's process, or a container's, must be plain names, or it could choose where we write. */
char *file_name_for(const char *pattern, pid_t pid, time_t time, unsigned long sequence, struct error *error);

/* The pattern with those variables filled in, for files that may outlive the process. For the caller to free,
 * or NULL. */
char *file_pattern_for(const char *pattern, pid_t pid, struct error *error);

/* The path that -f stands for when the CLI writes it. */
#pragma once
#include "base/error.h"

#include <sys/types.h>
#include <time.h>

/* For the caller to free, or NULL. The variables of another user's process, or a container's, must be plain
 * names, or it could choose where we write. */
char *file_name_for(const char *pattern, pid_t pid, time_t time, unsigned long sequence, struct error *error);

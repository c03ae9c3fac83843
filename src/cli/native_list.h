/* The list action, for a process that has no agent. */
#pragma once
#include "options/options.h"

#include <sys/types.h>

bool native_list(const struct options *options, pid_t pid, struct error *error);

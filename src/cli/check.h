/* The action check: answers OK as the agent does, and explains on stderr what else would work for the target,
 * what would not, and how to change that. Nothing is sampled. */
#pragma once
#include "cli/arguments.h"

#include <sys/types.h>

bool check_run(const struct arguments *arguments, pid_t pid, struct error *error);

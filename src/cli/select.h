/* The processes that a command line means. */
#pragma once
#include "base/proc.h"
#include "cli/arguments.h"

/* Those that it names, and those that fit all of --uid and --cgroup. At least one, and none twice. The caller
 * frees the list, also on failure. */
bool select_processes(const struct arguments *arguments, pid_list *pids, struct error *error);

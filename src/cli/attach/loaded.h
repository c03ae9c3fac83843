/* An agent that is in a process already, perhaps from a file that has gone since. */
#pragma once
#include "cli/target/process.h"

#include <limits.h>

/* How the name of an agent's file begins. */
#define LOADED_FILE_PREFIX "libsonde"
/* That of a memfd, in which the path that it was opened by follows. */
#define LOADED_MEMORY_LABEL LOADED_FILE_PREFIX "@"

/* The name for which the process's loader gives that same copy. False if there is none. */
bool loaded_agent_name(const struct process *process, char name[PATH_MAX]);

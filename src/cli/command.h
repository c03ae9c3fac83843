/* Has the agent carry out one command other than collect, and puts the result where the user asked. */
#pragma once
#include "cli/arguments.h"

#include <sys/types.h>

bool command_run(const struct arguments *arguments, pid_t pid, struct error *error);

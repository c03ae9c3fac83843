/* Runs a command with the agent preloaded, and saves one profile of it and its descendants. */
#pragma once
#include "cli/arguments.h"

/* Returns when the command has ended, and gives its status as wait does; 0 if it was not run. */
bool launch_run(const struct arguments *arguments, int *status, struct error *error);

/* What the command line can ask for. */
#pragma once
#include "base/error.h"
#include "base/proc.h"
#include "cli/arguments.h"
#include "cli/select.h"
#include "options/options.h"

#include <sys/types.h>

/* Profiles running processes for a time: JVMs from inside, and the others from outside. */
bool collect_run(struct selector *selector, const pid_list *pids, struct error *error);

/* Runs a command with the agent preloaded, and saves one profile of it and its descendants. Returns when the
 * command has ended, and gives its status as wait does; 0 if it was not run. */
bool launch_run(const struct arguments *arguments, int *status, struct error *error);

/* Has the agent carry out one command other than collect, and puts the result where the user asked. */
bool command_run(const struct arguments *arguments, pid_t pid, struct error *error);

/* The list action, for a process that has no agent. */
bool native_list(const struct options *options, pid_t pid, struct error *error);

/* The action `check`. Prints OK as the agent does, and explains on stderr what else would work for the
 * target, what would not, and how to change that. Nothing is sampled. */
bool check_run(const struct arguments *arguments, pid_t pid, struct error *error);

/* Hands one of the JVM's own commands, such as jcmd or threaddump, to its attach listener. `words` end in
 * NULL. The reply goes to standard output. */
bool jvm_command_run(pid_t pid, const char *command, char *const words[], struct error *error);

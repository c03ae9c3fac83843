/* Profiles running processes for a time: JVMs from inside, and the others from outside. */
#pragma once
#include "base/proc.h"
#include "cli/arguments.h"

bool collect_run(const struct arguments *arguments, const pid_list *pids, struct error *error);

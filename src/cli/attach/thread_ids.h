/* Every output and --filter know a thread by the id that it has in its own PID namespace. */
#pragma once
#include "cli/target/process.h"
#include "options/options.h"

/* Warns if the filter seems to hold the ids that we see instead, and gives the right one. */
void thread_ids_check_filter(const struct process *process, const struct options *options);

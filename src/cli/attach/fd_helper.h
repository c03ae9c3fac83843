/* For --fdtransfer: a process with our privileges, which opens perf events for the target until its run ends.
 * The target is not trusted. It gets only the events that the user asked for, on its own threads. */
#pragma once
#include "base/settings.h"
#include "cli/target/process.h"

enum { FD_HELPER_ITEM_BYTES = 64 };

/* Gives the option item that leads the agent to it. If the agent has not come when we exit, it exits too. */
bool fd_helper_start(const struct process *process, const struct sampling_settings *settings,
                     char item[FD_HELPER_ITEM_BYTES], struct error *error);

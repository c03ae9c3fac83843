/* For --fdtransfer: a process with our privileges, which opens perf events for the target until its run ends.
 * The target is not trusted. It gets only the events that the user asked for, on its own threads. */
#pragma once
#include "base/settings.h"
#include "cli/target/process.h"

enum { FD_HELPER_ITEM_BYTES = 64 };

/* Starts the helper, and returns the option that tells the agent its socket. If the agent has not connected
 * when the CLI exits, the helper exits too. */
bool fd_helper_start(const struct process *process, const struct sampling_settings *settings,
                     char item[FD_HELPER_ITEM_BYTES], struct error *error);

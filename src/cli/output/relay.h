/* A process that stays behind to write a detached run's files, and ends with that run. The target gets no
 * descriptor and no right: it only sends profiles, as to a collecting CLI. */
#pragma once
#include "base/error.h"
#include "cli/attach/agent_connection.h"

#include <sys/types.h>

/* For a run that was started with CHANNEL_RELAY_ITEM. Returns the new process's id, or -1. */
pid_t relay_start(struct agent_connection *connection, const struct options *options, struct error *error);

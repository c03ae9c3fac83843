/* HotSpot's attach protocol. The JVM opens its socket on SIGQUIT, which most other programs die of, so the
 * signal is sent only to a process that is known to be a JVM that is listening for it. */
#pragma once
#include "cli/process.h"

#include <limits.h>
#include <stdio.h>

enum { ATTACH_ARGUMENTS = 3, ATTACH_NO_STATUS = INT_MIN };

/* Sends a command. Returns the socket on which the reply will come, or -1. Fills `process`. */
int attach_send(struct process *process, pid_t pid, const char *command,
                const char *const arguments[ATTACH_ARGUMENTS], struct error *error);

/* Copies the reply's text to `out`, and closes the socket. Returns the JVM's status, or ATTACH_NO_STATUS if
 * it gave none or we were interrupted. */
int attach_read_reply(int socket, FILE *out);

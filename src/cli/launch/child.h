/* Runs a command as a child. It has our standard streams, gets the signals that are sent to us, and decides
 * our exit status. */
#pragma once
#include "base/error.h"
#include "cli/launch/group_listener.h"

#include <stdint.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int gate;    /* a socket: the child waits on it before exec, and reports a failure */
    int signals; /* child_handle_signals is due when this can be read */
    bool has_ended, is_asked_to_stop;
    int status;                     /* as wait gives it */
    uint64_t released_at, ended_at; /* since the epoch */
    const struct group_listener *listener;
};

/* Borrows the listener. The child calls `prepare`, and then waits for child_release. After success, call
 * child_await. */
bool child_fork(struct child *child, const struct group_listener *listener, char *const *command,
                void (*prepare)(const void *context), const void *context, struct error *error);
bool child_release(struct child *child, const char *name, struct error *error);

/* Passes signals on, stops with the command, and waits for the descendants that have ended. */
void child_handle_signals(struct child *child);

/* Waits until the child has ended. If it was not released, it ends without running the command. */
void child_await(struct child *child);

/* Orphans count too, since we are their subreaper. */
bool is_our_descendant(pid_t pid);

/* Exits with that status, or dies of that signal. */
_Noreturn void child_exit_with_status(int status);

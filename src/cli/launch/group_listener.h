/* A signal that was sent to our whole process group looks the same as one that was sent to us alone. To tell
 * them apart, an idle child process stays in the group and reports whether it got the signal too. */
#pragma once
#include "base/error.h"

#include <sys/types.h>

struct group_listener {
    pid_t pid;
    int channel;
};

/* Call before opening anything that the child must not keep open. After success, call group_listener_end. */
bool group_listener_start(struct group_listener *listener, struct error *error);
void group_listener_end(const struct group_listener *listener);

/* Call exactly once for each signal that we receive. */
bool group_signal_was_sent(const struct group_listener *listener, int signal);

/* The state of one attach: the lock that keeps other CLIs out, and descriptors for the JVM's file system. */
#pragma once
#include "cli/attach/tmpfs_mount.h"

struct attach_context {
    const struct process *process;
    /* Opened with our own rights, since the JVM's user may not open /proc/PID/root if the JVM holds
     * capabilities. They also let us clean up after the JVM has exited. */
    int root, tmp, working;
    int lock;
    struct tmpfs_mount tmp_tmpfs;
};

/* Waits until the JVM has started and no other CLI is attaching. Fills and borrows `process`. Call
 * attach_context_end, whatever the result. */
bool attach_context_begin(struct attach_context *attach, struct process *process, pid_t pid,
                          struct error *error);
void attach_context_end(struct attach_context *attach);

/* Makes sure that the JVM can create files in its /tmp, until the attach ends. */
bool attach_context_make_tmp_writable(struct attach_context *attach, struct error *error);

/* Sleeps between two polls, longer each time. Returns false, with an empty error, once the JVM has had enough
 * time. */
bool attach_context_pause(const struct attach_context *attach, uint64_t began, struct error *error);

/* Mounts a small tmpfs in another mount namespace for a while, over a folder in which it hides nothing. A
 * child process holds the mount, and removes it even if we are killed. */
#pragma once
#include "cli/target/process.h"

/* Zero-initialised is none. */
struct tmpfs_mount {
    pid_t holder;
    int socket; /* to the holder, which unmounts when it is closed */
};

/* Puts files in the tmpfs before anyone sees it. Runs in the child. False and errno on failure. */
typedef bool tmpfs_mount_filler(int folder, const void *context);

/* With a filler, the process may read and run what is there. Without, it may write there but run nothing.
 * The error is a clause that says why not. */
bool tmpfs_mount_begin(struct tmpfs_mount *tmpfs, const struct process *process, int folder,
                       tmpfs_mount_filler *fill_or_null, const void *context, struct error *error);
void tmpfs_mount_end(struct tmpfs_mount *tmpfs);

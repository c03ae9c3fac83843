/* Paths in another process's file system, where nothing is trusted. `root` is its /proc/PID/root. */
#pragma once
#include "base/proc.h"

#include <sys/stat.h>

/* Returns an O_PATH descriptor, so that no FIFO or device is opened. Links cannot lead out of `root`, and
 * before Linux 5.6 they are not followed at all. Returns -1 and sets errno if the file is not of this `type`,
 * such as S_IFDIR. */
int rootfs_find(int root, const char *path, mode_t type);

/* Opens a regular file for reading. */
int rootfs_read(int root, const char *path);

/* A name for what a descriptor of ours refers to, or for `entry` in that folder. */
struct proc_path descriptor_path(int fd, const char *entry_or_null);

/* Whether the descriptor refers to what we find at `path`. */
bool descriptor_is(int fd, const char *path);

/* Whether the mount that holds the file has the flag, such as ST_NOEXEC. */
bool descriptor_has_mount_flag(int fd, unsigned long flag);

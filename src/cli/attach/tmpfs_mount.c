#include "cli/attach/tmpfs_mount.h"

#include "base/rootfs.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { UNMOUNT_LAZILY = 2 }; /* MNT_DETACH, whose header may clash with the kernel's */

/* Images often keep the folder that a JVM made for its counters while they were built. */
static bool holds_nothing_of_use(int folder) {
    DIR *entries = opendir(descriptor_path(folder, NULL).text);
    if (!entries)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(entries)) &&
           (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            starts_with(entry->d_name, "hsperfdata_"))) {
    }
    const bool empty = !entry;
    closedir(entries);
    return empty;
}

/* A mount below a shared mount would also appear in its peers, which may be the host's. */
static bool mounts_stay_inside(const struct process *process, int folder) {
    char entry[32];
    snprintf(entry, sizeof entry, "fdinfo/%d", folder);
    char *about = read_whole_file(proc_path(PROC_SELF, entry).text, NULL);
    const char *id = about ? proc_status_field(about, "mnt_id") : NULL;
    char *mounts = id ? read_whole_file(proc_path(process->pid, "mountinfo").text, NULL) : NULL, *rest;
    bool inside = false;
    for (char *line = mounts ? strtok_r(mounts, "\n", &rest) : NULL; line; line = strtok_r(NULL, "\n", &rest))
        if (strtol(line, NULL, 10) == strtol(id, NULL, 10))
            inside = !strstr(line, " shared:");
    free(mounts);
    free(about);
    return inside;
}

/* Whoever made a user namespace has every right in it, but only from inside. */
static bool enter(const struct process *process, bool *joined_users) {
    const int mounts = process_open(process, "ns/mnt", O_RDONLY),
              users = process_open(process, "ns/user", O_RDONLY);
    *joined_users = setns(mounts, CLONE_NEWNS) != 0;
    if (!*joined_users || (prctl(PR_SET_DUMPABLE, 0) == 0 && setns(users, CLONE_NEWUSER) == 0 &&
                           setns(mounts, CLONE_NEWNS) == 0))
        return true;
    errno = EPERM;
    return false;
}

static int new_tmpfs(bool for_programs) {
    const long tmpfs = syscall(SYS_fsopen, "tmpfs", FSOPEN_CLOEXEC);
    if (tmpfs < 0 || syscall(SYS_fsconfig, tmpfs, FSCONFIG_SET_STRING, "mode", "755", 0) != 0 ||
        syscall(SYS_fsconfig, tmpfs, FSCONFIG_SET_STRING, "size", for_programs ? "64m" : "64k", 0) != 0 ||
        syscall(SYS_fsconfig, tmpfs, FSCONFIG_SET_STRING, "nr_inodes", "64", 0) != 0 ||
        syscall(SYS_fsconfig, tmpfs, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
        return -1;
    return (int)syscall(SYS_fsmount, tmpfs, FSMOUNT_CLOEXEC,
                        MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | (for_programs ? 0 : MOUNT_ATTR_NOEXEC));
}

/* Sends 0 or an errno to the parent, and then waits until the parent closes its end. */
static _Noreturn void hold(int to_parent, const struct process *process, int folder, tmpfs_mount_filler *fill,
                           const void *context) {
    setsid();
    umask(0);
    bool joined_users;
    const int tmpfs = enter(process, &joined_users) ? new_tmpfs(fill != NULL) : -1;
    const bool mounted = tmpfs >= 0 && fchdir(tmpfs) == 0 &&
                         (fill ? fill(tmpfs, context)
                               : joined_users || chown(".", process->user.uid, process->user.gid) == 0) &&
                         syscall(SYS_move_mount, tmpfs, "", folder, "",
                                 MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
    int outcome = mounted ? 0 : errno;
    send(to_parent, &outcome, sizeof outcome, MSG_NOSIGNAL);
    if (mounted) {
        (void)!TEMP_FAILURE_RETRY(read(to_parent, &outcome, sizeof outcome));
        syscall(SYS_umount2, ".", UNMOUNT_LAZILY);
    }
    _exit(0);
}

bool tmpfs_mount_begin(struct tmpfs_mount *tmpfs, const struct process *process, int folder,
                       tmpfs_mount_filler *fill_or_null, const void *context, struct error *error) {
    if (process_shares(process, "ns/mnt"))
        return fail(error, "its mounts are also ours, and sonde leaves those alone");
    if (!holds_nothing_of_use(folder))
        return fail(error, "a mount would hide files there");
    if (!mounts_stay_inside(process, folder))
        return fail(error, "a mount there could spread to other namespaces");
    int ends[2], outcome = EINTR;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "no socket");
    *tmpfs = (struct tmpfs_mount){fork(), ends[0]};
    if (tmpfs->holder == 0) {
        close(ends[0]);
        hold(ends[1], process, folder, fill_or_null, context);
    }
    if (tmpfs->holder < 0)
        outcome = errno;
    close(ends[1]);
    if (TEMP_FAILURE_RETRY(read(tmpfs->socket, &outcome, sizeof outcome)) > 0 && outcome == 0)
        return true;
    tmpfs_mount_end(tmpfs);
    errno = outcome;
    return outcome == EPERM ? fail(error, "mounting there takes root with CAP_SYS_ADMIN")
                            : fail_errno(error, "mounting there failed");
}

void tmpfs_mount_end(struct tmpfs_mount *tmpfs) {
    if (!tmpfs->holder)
        return;
    shutdown(tmpfs->socket, SHUT_WR);
    if (tmpfs->holder > 0)
        TEMP_FAILURE_RETRY(waitpid(tmpfs->holder, NULL, 0));
    close(tmpfs->socket);
    *tmpfs = (struct tmpfs_mount){0};
}

#include "base/rootfs.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static int find_without_links(int root, const char *path) {
    char names[PATH_MAX], *rest;
    snprintf(names, sizeof names, "%s", path);
    int at = openat(root, ".", O_PATH | O_CLOEXEC);
    for (const char *name = strtok_r(names, "/", &rest); name && at >= 0; name = strtok_r(NULL, "/", &rest)) {
        errno = EXDEV;
        const int next = strcmp(name, "..") == 0 ? -1 : openat(at, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        close_keeping_errno(at);
        at = next;
    }
    return at;
}

int rootfs_find(int root, const char *path, mode_t type) {
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                                 .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    /* An old seccomp filter gives EPERM, and a rename anywhere during the lookup gives EAGAIN. */
    if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
        fd = find_without_links(root, path);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) == type))
        return fd;
    close(fd);
    errno = type == S_IFDIR ? ENOTDIR : EINVAL;
    return -1;
}

int rootfs_read(int root, const char *path) {
    const int found = rootfs_find(root, path, S_IFREG);
    if (found < 0)
        return -1;
    /* Without O_NONBLOCK, a lease on the file would hold us up. */
    const int fd = open(descriptor_path(found, NULL).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    close_keeping_errno(found);
    return fd;
}

/* The calling thread may have descriptors of its own, or have outlived the first. */
struct proc_path descriptor_path(int fd, const char *entry_or_null) {
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/thread-self/fd/%d%s%s", fd, entry_or_null ? "/" : "",
             entry_or_null ? entry_or_null : "");
    return path;
}

bool descriptor_is(int fd, const char *path) {
    struct stat one, other;
    return fstat(fd, &one) == 0 && stat(path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool descriptor_has_mount_flag(int fd, unsigned long flag) {
    struct statvfs mount;
    return fstatvfs(fd, &mount) == 0 && mount.f_flag & flag;
}

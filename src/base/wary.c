#include "base/wary.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool is_owned_by(int fd, uid_t owner) {
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == owner;
}

/* What is behind the link is looked at before it is opened, and again before it is changed. */
static int follow_foreign_link(int folder, const char *name, uid_t owner, int flags) {
    struct stat end;
    const bool seems_theirs = fstatat(folder, name, &end, 0) == 0 && end.st_uid == owner;
    errno = ELOOP;
    const int fd = seems_theirs ? openat(folder, name, flags & ~(O_CREAT | O_TRUNC)) : -1;
    if (fd >= 0 && !is_owned_by(fd, owner)) {
        close(fd);
        errno = ELOOP;
        return -1;
    }
    if (fd >= 0 && flags & O_TRUNC)
        (void)!ftruncate(fd, 0);
    return fd;
}

/* Beyond /proc/PID/root, a link would be resolved from our root, so none is followed. */
static int open_entry(int folder, const char *name, int flags, bool *in_other_root) {
    struct stat entry;
    struct statfs volume;
    if (fstatat(folder, name, &entry, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISLNK(entry.st_mode))
        return openat(folder, name, flags | O_NOFOLLOW, 0666);
    errno = ELOOP;
    if (*in_other_root)
        return -1;
    const bool in_proc = fstatfs(folder, &volume) == 0 && volume.f_type == PROC_SUPER_MAGIC;
    *in_other_root = in_proc && (strcmp(name, "root") == 0 || strcmp(name, "cwd") == 0);
    return entry.st_uid == 0 || in_proc || flags & O_NOFOLLOW
               ? openat(folder, name, flags, 0666)
               : follow_foreign_link(folder, name, entry.st_uid, flags);
}

int wary_open(const char *path, int flags) {
    enum { AS_FOLDER = O_PATH | O_DIRECTORY | O_CLOEXEC };
    char names[PATH_MAX], *rest;
    if (geteuid() != 0 || !path[strspn(path, "/")] ||
        snprintf(names, sizeof names, "%s", path) >= (int)sizeof names)
        return open(path, flags, 0666);
    bool in_other_root = false;
    /* The first name keeps its slash, since an emulator with a sysroot has another folder for "/" alone. */
    int at = *path == '/' ? AT_FDCWD : open(".", AS_FOLDER);
    for (const char *name = strtok_r(names, "/", &rest) - (*path == '/'), *next; name && at != -1;
         name = next) {
        next = strtok_r(NULL, "/", &rest);
        const int fd = open_entry(at, name, next ? AS_FOLDER : flags, &in_other_root);
        close_keeping_errno(at);
        at = fd;
    }
    return at;
}

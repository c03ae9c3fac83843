#include "base/output.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool cannot_write(const char *path, struct error *error) {
    const int folder_size = (int)(file_name_of(path) - path);
    if (errno == ENOENT && folder_size > 0)
        return fail_with(error, ENOENT, "Cannot write %s: the folder %.*s does not exist", path, folder_size,
                         path);
    if (errno == ELOOP && geteuid() == 0)
        return fail_with(
            error, ELOOP,
            "Cannot write %s: its symbolic links loop, or another user could aim one at what is not theirs",
            path);
    return fail_errno(error, "Cannot write %s", path);
}

/* A rename would replace a device, or a link such as /dev/stdout, with a plain file, and would break hard
 * links. */
static bool is_replaceable(const struct stat *old) {
    return S_ISREG(old->st_mode) && old->st_nlink == 1;
}

/* Returns the target of a symbolic link, for the caller to free, or NULL. Two kinds of link are left to the
 * kernel: another user's, which it may refuse to follow, and those in /proc, which stand for open files. */
static char *own_link_target(const char *path) {
    const int link = safe_open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (link < 0)
        return NULL;
    struct stat status;
    struct statfs volume;
    const bool is_own = fstat(link, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid == geteuid() &&
                        fstatfs(link, &volume) == 0 && volume.f_type != PROC_SUPER_MAGIC;
    char text[PATH_MAX], *target;
    const ssize_t size = is_own ? readlinkat(link, "", text, sizeof text) : 0;
    close(link);
    if (size <= 0)
        return NULL;
    const int folder_size = text[0] == '/' ? 0 : (int)(file_name_of(path) - path);
    return asprintf(&target, "%.*s%.*s", folder_size, path, (int)size, text) < 0 ? NULL : target;
}

/* Resolves links, so that their target is replaced as safely as any other file. Returns a path for the caller
 * to free, or NULL. */
static char *follow_own_links(const char *path) {
    enum { MAX_LINKS = 40 };
    char *followed = strdup(path), *target;
    for (int i = 0; followed && i < MAX_LINKS && (target = own_link_target(followed)) != NULL; i++) {
        free(followed);
        followed = target;
    }
    return followed;
}

static int open_temporary(struct output *output, const struct stat *old) {
    char *name;
    if (asprintf(&name, ".sonde-%d-%" PRIx64, getpid(), clock_now()) < 0)
        return -1;
    const int fd = openat(output->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (fd < 0) {
        free(name);
        return -1;
    }
    output->temporary = name;
    if (old) {
        /* Only root may keep another user's ownership; anyone else gets a file of their own. */
        (void)!fchown(fd, old->st_uid, old->st_gid);
        fchmod(fd, old->st_mode & 0777);
    }
    return fd;
}

static int open_descriptor(struct output *output) {
    const char *name = file_name_of(output->path);
    char *folder = name == output->path ? strdup(".") : strndup(output->path, (size_t)(name - output->path));
    output->folder = folder ? safe_open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    free(folder);
    if (output->folder < 0)
        return -1;
    struct stat old;
    if (fstatat(output->folder, *name ? name : ".", &old, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? open_temporary(output, NULL) : -1;
    if (is_replaceable(&old) && access(output->path, W_OK) == 0) {
        const int fd = open_temporary(output, &old);
        if (fd >= 0 || errno != EACCES)
            return fd;
    }
    return safe_open(output->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC);
}

bool output_open(struct output *output, const char *path, struct error *error) {
    *output = (struct output){.fd = path ? -1 : STDOUT_FILENO, .folder = -1};
    if (path && (output->path = follow_own_links(path)) != NULL)
        output->fd = open_descriptor(output);
    output->writer = writer_to_descriptor(output->fd);
    if (!path || output->fd >= 0)
        return true;
    cannot_write(path, error);
    output_discard(output);
    return false;
}

bool output_check(const char *path, struct error *error) {
    struct stat old;
    if (stat(path, &old) == 0) {
        /* Opening anything but a regular file can have side effects. */
        const int fd = S_ISREG(old.st_mode) ? safe_open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1;
        if (fd >= 0)
            return close(fd) == 0;
        errno = S_ISDIR(old.st_mode) ? EISDIR : errno;
        return (!S_ISREG(old.st_mode) && !S_ISDIR(old.st_mode) && access(path, W_OK) == 0) ||
               cannot_write(path, error);
    }
    struct output trial;
    if (!output_open(&trial, path, error))
        return false;
    output_discard(&trial);
    return true;
}

bool output_commit(struct output *output, struct error *error) {
    bool written = writer_close(&output->writer);
    if (written && output->path) {
        written = close(output->fd) == 0 &&
                  (!output->temporary || renameat(output->folder, output->temporary, output->folder,
                                                  file_name_of(output->path)) == 0);
        output->fd = -1;
    }
    if (written) {
        free(output->temporary);
        output->temporary = NULL;
    } else {
        cannot_write(output->path ? output->path : "standard output", error);
    }
    output_discard(output);
    return written;
}

void output_discard(struct output *output) {
    free(output->writer.buffer.data);
    if (output->path && output->fd >= 0)
        close(output->fd);
    if (output->temporary)
        unlinkat(output->folder, output->temporary, 0);
    if (output->path && output->folder >= 0)
        close(output->folder);
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}

static bool is_owned_by(int fd, uid_t owner) {
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == owner;
}

/* Checks the link's target before opening it, and again before changing it. */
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

int safe_open(const char *path, int flags) {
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

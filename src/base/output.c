#include "base/output.h"

#include "base/clock.h"
#include "base/own_stream.h"
#include "base/text.h"
#include "base/wary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool cannot_write(const char *path, struct error *error) {
    const int folder_size = (int)(file_name_of(path) - path);
    if (errno == ENOENT && folder_size > 0)
        return fail(error, "Cannot write %s: the folder %.*s does not exist", path, folder_size, path);
    if (errno == ELOOP && geteuid() == 0)
        return fail(
            error,
            "Cannot write %s: its symbolic links loop, or another user could aim one at what is not theirs",
            path);
    return fail_errno(error, "Cannot write %s", path);
}

/* A rename would turn a device, or a link such as /dev/stdout, into a plain file, and part hard links. */
static bool is_replaceable(const struct stat *old) {
    return S_ISREG(old->st_mode) && old->st_nlink == 1;
}

/* Where a symbolic link leads, for the caller to free, or NULL. Two kinds are left to the kernel: another
 * user's, which it may refuse to follow, and those in /proc, which stand for open files. */
static char *own_link_target(const char *path) {
    const int link = wary_open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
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

/* The file behind a link is replaced as safely as any other. For the caller to free, or NULL. */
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
    output->folder = folder ? wary_open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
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
    return wary_open(output->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC);
}

bool output_open(struct output *output, const char *path, struct error *error) {
    *output = (struct output){.stream = path ? NULL : stdout, .folder = -1};
    if (!path)
        return true;
    output->path = follow_own_links(path);
    output->stream = own_stream_writing(output->path ? open_descriptor(output) : -1);
    if (output->stream)
        return true;
    cannot_write(path, error);
    output_discard(output);
    return false;
}

bool output_check(const char *path, struct error *error) {
    struct stat old;
    if (stat(path, &old) == 0) {
        /* Only a regular file can be opened without effect. */
        const int fd = S_ISREG(old.st_mode) ? wary_open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1;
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
    bool written = fflush(output->stream) == 0 && !ferror(output->stream);
    if (written && output->path) {
        written = fclose(output->stream) == 0 &&
                  (!output->temporary || renameat(output->folder, output->temporary, output->folder,
                                                  file_name_of(output->path)) == 0);
        output->stream = NULL;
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
    if (output->path && output->stream)
        fclose(output->stream);
    if (output->temporary)
        unlinkat(output->folder, output->temporary, 0);
    if (output->path && output->folder >= 0)
        close(output->folder);
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}

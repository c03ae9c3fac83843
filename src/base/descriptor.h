/* Small helpers for file descriptors. */
#pragma once
#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* For tidying up between a failure and its report. */
static inline void close_keeping_errno(int fd) {
    const int cause = errno;
    close(fd);
    errno = cause;
}

static inline bool write_whole(int fd, const char *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(fd, data + done, size - done);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

/* Tells a socket from whatever the application has put in its place. 0 for any other file. */
static inline ino_t socket_inode(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

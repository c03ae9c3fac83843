/* Small helpers for file descriptors. */
#pragma once
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* For tidying up between a failure and its report. */
static inline void close_keeping_errno(int fd) {
    const int cause = errno;
    close(fd);
    errno = cause;
}

/* Tells a socket from whatever the application has put in its place. 0 for any other file. */
static inline ino_t socket_inode(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

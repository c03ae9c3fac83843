/* For tidying up between a failure and its report. */
#pragma once
#include <errno.h>
#include <unistd.h>

static inline void close_keeping_errno(int fd) {
    const int cause = errno;
    close(fd);
    errno = cause;
}

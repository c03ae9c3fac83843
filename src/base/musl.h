/* Supplies the glibc declarations that the code needs, for a build on musl. The Makefile includes this before
 * every source file. */
#pragma once
#include <errno.h>

#ifndef __GLIBC__
#include <link.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <time.h>

#define TEMP_FAILURE_RETRY(call)                                                                             \
    ({                                                                                                       \
        long outcome_;                                                                                       \
        while ((outcome_ = (long)(call)) == -1 && errno == EINTR) {                                          \
        }                                                                                                    \
        outcome_;                                                                                            \
    })

#define ioctl(fd, request, ...) ioctl(fd, (int)(request), __VA_ARGS__)

/* The loader's list, which it keeps for debuggers. */
extern struct r_debug *_dl_debug_addr;
#define _r_debug (*_dl_debug_addr)

#ifndef R_AARCH64_IRELATIVE
#define R_AARCH64_IRELATIVE 1032
#endif

#define sem_clockwait sem_wait_by_clock
int sem_wait_by_clock(sem_t *semaphore, clockid_t clock, const struct timespec *until);
#endif

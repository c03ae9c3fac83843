#include "base/musl.h"

#ifndef __GLIBC__
#include "base/clock.h"

#include <stdarg.h>
#include <stdio.h>

/* musl waits by the time of day only. */
int sem_wait_by_clock(sem_t *semaphore, clockid_t clock, const struct timespec *until) {
    const struct timespec by_day =
        to_timespec(from_timespec(*until) - clock_read(clock) + clock_read(CLOCK_REALTIME));
    return sem_timedwait(semaphore, &by_day);
}
#endif

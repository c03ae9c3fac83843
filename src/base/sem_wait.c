/* sem_clockwait, in builds for a C library that may lack it: see musl.h and old_glibc.h. */
#include "base/clock.h"

#ifdef sem_clockwait
extern __typeof__(sem_wait_by_clock) system_clockwait __asm__("sem_clockwait") __attribute__((weak));

/* Falls back on CLOCK_REALTIME, so setting the clock back makes the wait longer. */
int sem_wait_by_clock(sem_t *semaphore, clockid_t clock, const struct timespec *until) {
    if (system_clockwait)
        return system_clockwait(semaphore, clock, until);
    const struct timespec realtime =
        to_timespec(from_timespec(*until) - clock_read(clock) + clock_read(CLOCK_REALTIME));
    return sem_timedwait(semaphore, &realtime);
}
#endif

/* A POSIX timer on one thread's CPU time. It needs no descriptor and no privilege, and counts time in the
 * kernel, but the kernel looks at it only on the scheduler's tick. */
#pragma once
#include "source/source.h"

#include <signal.h>
#include <sys/types.h>

struct timer_plan {
    uint64_t period, tick;
    int signal;
};

struct timer_clock {
    int id;
    uint64_t first_period; /* 0 once the thread has met a tick */
};

uint64_t scheduler_tick(void);

/* The timer does not run until timer_clock_enable. `token` comes back in si_value. Sets errno on failure. */
bool timer_clock_open(struct timer_clock *clock, const struct timer_plan *plan, pid_t tid,
                      uint64_t first_period, uint64_t token);
void timer_clock_enable(const struct timer_clock *clock, const struct timer_plan *plan);
void timer_clock_close(const struct timer_clock *clock);

/* On the clock's own thread only. Signal-safe. */
void timer_clock_take(struct timer_clock *clock, const struct timer_plan *plan, struct recorder *recorder,
                      const siginfo_t *info, const ucontext_t *context);

/* A POSIX timer on one thread's CPU time. It needs no descriptor and no privilege, and counts time in the
 * kernel, but the kernel looks at it only on the scheduler's tick. */
#pragma once
#include "source/period.h"
#include "source/source.h"

#include <signal.h>
#include <sys/types.h>

struct timer_plan {
    struct period period;
    uint64_t tick;
    int signal;
    bool user_only;
};

/* Nanoseconds that ended threads ran beyond what their samples stand for. It averages zero on an idle
 * machine. On a busy one, threads tend to start just after a tick, and short ones end before the next. So
 * it is added to the first samples of later threads. Zero at first. */
typedef _Atomic int64_t timer_remainder;

struct timer_clock {
    int id;
    uint64_t first_period; /* 0 once the thread has met a tick */
    timer_remainder *remainder;
    clockid_t source;
    pid_t tid;
    uint64_t counted_until; /* on that clock */
    uint64_t index;         /* see period.h */
};

/* The timer does not run until timer_clock_enable. `token` comes back in si_value. Sets errno on failure. */
bool timer_clock_open(struct timer_clock *clock, const struct timer_plan *plan, timer_remainder *remainder,
                      pid_t tid, uint64_t first_period, uint64_t token);
void timer_clock_enable(struct timer_clock *clock, const struct timer_plan *plan);

/* Returns how many samples were due and never delivered, as when the thread blocks the signal. */
uint64_t timer_clock_close(const struct timer_clock *clock, const struct timer_plan *plan);

/* The samples that are still uncounted when a run ends. */
uint64_t timer_remainder_lost(int64_t remainder, const struct timer_plan *plan);

/* On the clock's own thread only. Signal-safe. */
void timer_clock_take(struct timer_clock *clock, const struct timer_plan *plan, struct recorder *recorder,
                      const siginfo_t *info, const ucontext_t *context);

/* A perf event that interrupts one thread after each period of its CPU time, and brings kernel frames. */
#pragma once
#include "perf/counter.h"
#include "source/period.h"
#include "source/source.h"

#include <signal.h>
#include <sys/types.h>

struct perf_plan {
    struct period period;
    int signal; /* SIGTRAP asks the kernel for its cheaper, synchronous delivery */
    bool user_only, kernel_only, kernel_frames;
};

struct perf_clock {
    struct perf_counter counter;
    _Atomic bool has_first_period; /* it still has its short first period */
    bool begun;                    /* a signal has been handled */
    uint64_t index;                /* see period.h */
};

/* Whether this kernel delivers SIGTRAP safely, and no debugger would stop for it. */
bool perf_can_trap(void);

/* The event does not run until perf_clock_enable. `token` comes back with a SIGTRAP. Sets errno on failure.
 */
bool perf_clock_open(struct perf_clock *clock, const struct perf_plan *plan, pid_t tid, uint64_t first_period,
                     uint64_t token);
void perf_clock_enable(const struct perf_clock *clock);
void perf_clock_disable(const struct perf_clock *clock);

/* For a thread that blocks the signal, whose handler cannot end the short first period. Any thread. */
void perf_clock_adjust(struct perf_clock *clock, const struct perf_plan *plan);

/* Returns how many samples were taken and never delivered, as when the thread blocks the signal. */
uint64_t perf_clock_close(struct perf_clock *clock, const struct perf_plan *plan);

/* Records what is in the ring. On the clock's own thread only. Signal-safe. */
void perf_clock_take(struct perf_clock *clock, const struct perf_plan *plan, struct recorder *recorder,
                     const siginfo_t *info, const ucontext_t *context);

#include "source/cpu/timer_clock.h"

#include "base/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

uint64_t scheduler_tick(void) {
    struct timespec resolution = {0, 0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return from_timespec(resolution);
}

/* By system call, since older C libraries keep the wrappers in librt. */
bool timer_clock_open(struct timer_clock *clock, const struct timer_plan *plan, pid_t tid,
                      uint64_t first_period, uint64_t token) {
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = plan->signal, .sigev_value.sival_ptr = (void *)token};
    event._sigev_un._tid = tid;
    clock->first_period = first_period;
    return syscall(SYS_timer_create, thread_cpu_clock(tid), &event, &clock->id) == 0;
}

static void arm(const struct timer_clock *clock, uint64_t first, uint64_t period) {
    const struct itimerspec times = {.it_interval = to_timespec(period), .it_value = to_timespec(first)};
    syscall(SYS_timer_settime, clock->id, 0, &times, NULL);
}

/* A short thread may pass its due time between two ticks and end unseen. So the timer first fires on
 * whichever tick the thread meets, and that tick stands for a tick's worth of time. */
void timer_clock_enable(const struct timer_clock *clock, const struct timer_plan *plan) {
    arm(clock, 1, plan->tick);
}

void timer_clock_close(const struct timer_clock *clock) {
    syscall(SYS_timer_delete, clock->id);
}

void timer_clock_take(struct timer_clock *clock, const struct timer_plan *plan, struct recorder *recorder,
                      const siginfo_t *info, const ucontext_t *context) {
    uint64_t count = 1 + (uint64_t)info->si_overrun;
    if (clock->first_period) {
        const uint64_t elapsed = plan->period - clock->first_period + count * plan->tick;
        count = elapsed / plan->period;
        clock->first_period = 0;
        arm(clock, plan->period - elapsed % plan->period, plan->period);
    }
    if (count)
        recorder_sample(recorder, EVENT_CPU, context, count, count * plan->period);
}

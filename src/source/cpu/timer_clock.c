#include "source/cpu/timer_clock.h"

#include "source/thread_timer.h"

#include <stdatomic.h>

/* Bounds the time that one stack is given on behalf of other threads. */
enum { MAX_PERIODS_ADDED = 8 };

bool timer_clock_open(struct timer_clock *clock, const struct timer_plan *plan, timer_remainder *remainder,
                      pid_t tid, uint64_t first_period, uint64_t token) {
    *clock = (struct timer_clock){.first_period = first_period,
                                  .remainder = remainder,
                                  .source = plan->user_only ? thread_user_clock(tid) : thread_cpu_clock(tid),
                                  .tid = tid,
                                  .index = period_first_index()};
    return thread_timer_create(tid, clock->source, plan->signal, token, &clock->id);
}

/* A short thread may pass its due time between two ticks and end unseen. So the timer first fires on
 * whichever tick the thread meets, and that tick stands for a tick's worth of time. */
void timer_clock_enable(struct timer_clock *clock, const struct timer_plan *plan) {
    clock->counted_until = clock_read(clock->source);
    thread_timer_arm(clock->id, 1, plan->tick);
}

/* Any thread is up to a period from its next sample, and counted time lags or leads by a tick or two. */
uint64_t timer_remainder_lost(int64_t remainder, const struct timer_plan *plan) {
    return remainder > (int64_t)(plan->period.real + 3 * plan->tick)
               ? (uint64_t)remainder / plan->period.asked
               : 0;
}

static bool is_blocked(int signal) {
    sigset_t blocked;
    return pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigismember(&blocked, signal);
}

uint64_t timer_clock_close(const struct timer_clock *clock, const struct timer_plan *plan) {
    thread_timer_delete(clock->id);
    const uint64_t now = clock_read(clock->source);
    const int64_t uncounted = now ? (int64_t)(now - clock->counted_until) : 0;
    if (clock->tid != gettid() || is_blocked(plan->signal))
        return timer_remainder_lost(uncounted, plan);
    atomic_fetch_add(clock->remainder, uncounted);
    return 0;
}

/* Adjusts a thread's first count by the remainder, which may be negative. */
static uint64_t adjust_first_count(timer_remainder *remainder, int64_t period, uint64_t count) {
    int64_t added = atomic_load(remainder) / period;
    if (added > MAX_PERIODS_ADDED)
        added = MAX_PERIODS_ADDED;
    if (added < -(int64_t)count)
        added = -(int64_t)count;
    atomic_fetch_sub(remainder, added * period);
    return count + (uint64_t)added;
}

static uint64_t take_first(struct timer_clock *clock, const struct timer_plan *plan) {
    const uint64_t run = clock_read(clock->source) - clock->counted_until;
    const uint64_t elapsed = plan->period.real - clock->first_period + (run > plan->tick ? run : plan->tick);
    const uint64_t count = elapsed / plan->period.real;
    clock->first_period = 0;
    clock->counted_until += count * plan->period.real;
    thread_timer_arm(clock->id, plan->period.real - elapsed % plan->period.real, plan->period.real);
    return adjust_first_count(clock->remainder, (int64_t)plan->period.real, count);
}

void timer_clock_take(struct timer_clock *clock, const struct timer_plan *plan, struct recorder *recorder,
                      const siginfo_t *info, const ucontext_t *context) {
    uint64_t count = 1 + (uint64_t)info->si_overrun;
    if (clock->first_period)
        count = take_first(clock, plan);
    else
        clock->counted_until += count * plan->period.real;
    count = period_take(plan->period, &clock->index, count);
    /* An overrun does not show that the signal has waited: on a busy processor, ticks often miss a thread. */
    if (count)
        recorder_sample(recorder, EVENT_CPU, (struct interruption){info, context, 0}, count,
                        count * plan->period.asked);
}

/* A thread's perf events add some microseconds to each of its context switches, which would cost a busy
 * server a tenth of its throughput. So the threads that switch most often go without them for a time. */
#pragma once
#include "source/wall/thread_list.h"

/* Zero at first. */
struct switch_budget {
    uint64_t checked_at, cpu_time;
};

/* Call on each tick. It names the threads that must give up their events, and clears `has_run` for those that
 * may have them again. */
void switch_budget_check(struct switch_budget *budget, struct thread_list *list, uint64_t period,
                         void (*close_events)(struct watched *watched, void *context), void *context);

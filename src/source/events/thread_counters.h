/* Opens and closes one thread's perf events, other than its CPU clock. */
#pragma once
#include "source/events/counts.h"

/* They do not run until their leaders are enabled. Sets errno on failure. */
bool thread_counters_open(struct thread_counters *thread, const struct counter_plan *plan, pid_t tid,
                          int signal, uint64_t token);

/* What no sample stands for yet becomes unplaced. */
void thread_counters_close(struct thread_counters *thread, struct counter_plan *plan);

/* The wall clock from outside. A blocked thread is read through /proc and left asleep, and one that waits for
 * a processor likewise. The time of a running one goes to its next perf samples. Needs the peek guard. */
#pragma once
#include "outside/remote_process.h"

/* `gap` is the period of those samples. */
void outside_wall_tick(struct remote_process *process, const struct ticker *ticker, uint64_t count,
                       uint64_t gap);

/* Gives the capture's stack some of the thread's running samples that still lack one; see
 * source/wall/pending_samples.h. */
void outside_wall_assign_stack(const struct remote_process *process, struct remote_thread *thread,
                               struct capture *capture, uint64_t gap);

/* Counts the thread's waiting samples without a stack, since no perf sample will come for it. */
void outside_wall_count_without_stack(struct remote_process *process, struct remote_thread *thread);

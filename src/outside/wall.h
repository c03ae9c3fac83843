/* The wall clock from outside. A blocked thread is read through /proc and left asleep. The time of a running
 * one goes to its next perf sample. Needs the peek guard. */
#pragma once
#include "outside/subject.h"

void outside_wall_tick(struct outside_subject *subject, struct span span);

/* Gives what the thread is owed to the stack of a capture. */
void outside_wall_pay(struct subject_thread *thread, struct capture *capture);

/* The same for a thread that has no sample coming. */
void outside_wall_write_off(struct outside_subject *subject, struct subject_thread *thread);

/* Has a running thread sample itself. A signal sent straight to it could arrive as it begins to block, and
 * end the call with EINTR. So a perf event or a timer on its own CPU time sends it, which the kernel does
 * only as the thread returns to user code. Until then its samples are pending. */
#pragma once
#include "source/recorder.h"
#include "source/wall/pending_samples.h"
#include "source/wall/thread_events.h"

#include <semaphore.h>
#include <signal.h>

/* What all threads share. */
struct self_sample_plan {
    struct recorder *recorder;
    uint64_t period;
    int timer_signal;
    uint64_t timer_delay;
    struct pending_limits timer_limits;
    uint64_t alarms_left;
    /* NULL if a handler can reach the alarms' descriptors. Otherwise it posts this, for self_sample_silence.
     */
    sem_t *wakeup;
};

/* Zero at first. It must not move. */
struct self_sample {
    _Atomic uint64_t token; /* of the timer; 0 while there is none */
    int timer;
    struct cpu_alarm alarm;
    _Atomic bool has_alarm, wants_alarm;
    bool alarm_is_on;    /* as far as the thread that arms it knows */
    uint64_t alarmed_at; /* in the thread's CPU time */
    struct pending_samples pending;
};

/* An alarm is used where there is one, since the scheduler's tick can be in step with the work. */
bool self_sample_add_alarm(struct self_sample *self_sample, struct self_sample_plan *plan, int32_t tid,
                           uint64_t token);

/* Makes the thread take a stack for its pending samples. A timer's signal will carry `token`, unless the
 * timer has one already. */
void self_sample_arm(struct self_sample *self_sample, struct self_sample_plan *plan, int32_t tid,
                     uint64_t cpu_time, uint64_t token);

/* In the handler, on the thread itself. The second is for any SIGTRAP, since those that are pending merge. */
void self_sample_take_timer(struct self_sample *self_sample, const struct self_sample_plan *plan,
                            struct interruption interruption);
void self_sample_take_alarm(struct self_sample *self_sample, const struct self_sample_plan *plan,
                            struct interruption interruption);

/* Turns off an alarm that has been answered. */
void self_sample_silence(struct self_sample *self_sample);

void self_sample_close_alarm(struct self_sample *self_sample, struct self_sample_plan *plan);
void self_sample_close(struct self_sample *self_sample, struct self_sample_plan *plan);

/* Has a running thread sample itself. A signal sent straight to it could arrive as it begins to block, and
 * end the call with EINTR. So a timer on its own CPU time sends it, which the kernel fires only on a tick
 * that finds the thread running, as it returns to user code. Until then the thread owes the time. */
#pragma once
#include "source/metronome.h"
#include "source/recorder.h"

#include <signal.h>

/* Zero at first. It must not move. */
struct nudge {
    _Atomic uint64_t token; /* 0 while there is no timer */
    int timer;
    _Atomic uint64_t owed_count, owed_value;
    _Atomic receipt last_sample;
};

/* Adds to the debt and sets the timer. The signal will carry `token`, unless the timer has one already. */
void nudge_arm(struct nudge *nudge, int32_t tid, int signal, uint64_t token, struct span span);

/* In the handler, on the thread itself. */
void nudge_take(struct nudge *nudge, struct recorder *recorder, const ucontext_t *context);

/* Counts the debt under the thread's last running stack, or else under `otherwise`. */
void nudge_write_off(struct nudge *nudge, struct recorder *recorder, receipt otherwise);

void nudge_close(struct nudge *nudge);

/* Detects a sampling signal that was delayed by the thread's signal mask. Its context is then the place that
 * unblocked it, and not where the time was spent. Signal-safe; needs the peek guard. */
#pragma once
#include "native/modules.h"

#include <signal.h>
#include <ucontext.h>

/* Finds the C library. Call it before signal_was_held_back. Not signal-safe. */
void held_back_prepare(struct modules *modules);

/* `overdue` is how long the thread is known to have run since the signal was sent. */
bool signal_was_held_back(const siginfo_t *info, const ucontext_t *context, uint64_t overdue);

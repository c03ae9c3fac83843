/* Replaces the default action of the signals that end a process, so that its profile can be saved first. The
 * program's own handlers are left alone. All functions but fatal_signals_prepare are signal-safe. */
#pragma once
#include "base/sanitizers.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Covers the signals for which we have a handler anyway. `set_action` is the C library's own sigaction.
 * `save` runs in the handler. */
void fatal_signals_prepare(__typeof__(sigaction) *set_action, void (*save)(void));

/* Starts or stops covering all the other fatal signals. */
void fatal_signals_watch_all(bool wanted);

/* For a signal whose action may have become the default again. Keeps errno. */
void fatal_signals_watch(int signal);

/* Whether the program should see this handler as SIG_DFL. */
bool fatal_signals_own(sighandler_t handler);

/* Blocks the asynchronous fatal signals, if they are watched. Returns false if it has not changed the
 * mask. */
bool fatal_signals_block(sigset_t *before);

/* Brackets our work on one of the program's threads. A fatal signal waits meanwhile, since saving the profile
 * needs the lock that this thread holds. So does a cancellation, which would leave that lock held. */
struct own_work {
    bool has_blocked;
    sigset_t mask;
    int cancellation;
};

static inline void own_work_begin(struct own_work *work) {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &work->cancellation);
    work->has_blocked = fatal_signals_block(&work->mask);
    sanitizer_pause();
}

static inline void own_work_end(const struct own_work *work) {
    sanitizer_resume();
    if (work->has_blocked)
        pthread_sigmask(SIG_SETMASK, &work->mask, NULL);
    pthread_setcancelstate(work->cancellation, NULL);
}

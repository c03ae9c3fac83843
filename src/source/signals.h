/* The one handler for every sampling signal. It stays installed after a run, because a signal that is
 * still pending would otherwise end the process. */
#pragma once
#include "base/error.h"
#include "jvm/hotspot.h"

#include <signal.h>
#include <stddef.h>
#include <ucontext.h>

/* Returns whether the signal was its own; if no listener's, it goes to the process's earlier handler.
 * `context` is NULL where there is too little stack to walk. A listener runs in the handler, and its name
 * ends in _on_signal so that the build can check what it calls. */
typedef bool signal_listener(int signal, const siginfo_t *info, const ucontext_t *context);

/* Fails if a JVM needs the signal for something else. */
bool signals_check(int signal, struct error *error);

/* How to install any handler that takes samples. */
struct sigaction signals_action(void (*handler)(int, siginfo_t *, void *));

/* Not signal-safe; the caller serialises. A listener is never removed. */
bool signals_listen(int signal, signal_listener *listener, struct error *error);

/* Which of our signals was last handled at this same place, or 0. If one was, what has happened deeper in the
 * stack may be our own doing. Signal-safe. */
int signals_last_here(const ucontext_t *context);

/* Takes our signals out of a set that a program is about to wait for, if it is one that has them all. */
void signals_exclude_ours(sigset_t *awaited);

/* Unblocks our signals in a new thread that has every signal blocked, as a library's workers often do. */
void signals_unblock_ours(void);

/* Discards our signals that are pending for the calling thread, since they would outlive an exec.
 * Signal-safe. */
void signals_drain(void);

/* Writes a warning to `note` if a later handler stands in front of ours, and may keep our signals. */
void signals_report_takeover(int signal, char *note, size_t capacity);

/* A JVM that crashes takes SIGTRAP and the faults over while it writes its report. Each sample or guarded
 * load would then count as a further crash, cut the report short, and could hang it. While this is on, the
 * handlers that libjvm installs go behind ours. Needs the peek guard. */
void signals_stay_in_front_of_jvm(const struct hotspot *vm, bool on);

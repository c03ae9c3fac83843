/* Handles the events in a process's life that affect a run: exit, exec, fork, and calls that fail while the
 * process has other threads. */
#pragma once
#include "agent/run.h"

/* The process is ending: a run is stopped and its profile delivered, and no other will start. */
void lifetime_shut_down(struct agent *agent, bool jvm_usable);

/* Suspends the run and delivers its profile, before _exit or exec. Signal-safe, and safe after vfork. If it
 * returns true and the process goes on, call lifetime_return. */
bool lifetime_leave(struct agent *agent, enum departure how);

/* Like lifetime_leave, in the handler of a signal that is about to end the process. */
void lifetime_die(struct agent *agent);

/* Waits if another thread has called lifetime_die, so that the signal still decides the exit status. Only a
 * debugger can keep the signal from ending the process. Signal-safe. */
void lifetime_await_death(const struct agent *agent);

/* Ends any run for good, and leaves no thread of ours, before the program installs a seccomp filter. False in
 * a child of vfork, where it does nothing. */
bool lifetime_confine(struct agent *agent);

/* Suspends the run, and waits until the kernel no longer counts our threads. If it returns true, call
 * lifetime_return. */
bool lifetime_suspend_threads(struct agent *agent);

/* Resumes a suspended run. Keeps errno. */
void lifetime_return(struct agent *agent);

/* Call in a new child of fork, to forget the parent's run. Signal-safe. */
void lifetime_after_fork(struct agent *agent);

/* Call after the program's own fork handlers have unlocked its allocator. Continues a preloaded run in the
 * child, with empty data. */
void lifetime_begin_in_child(struct agent *agent);

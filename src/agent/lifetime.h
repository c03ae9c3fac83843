/* What the process does to itself, and a run must get out of the way of: exit, exec, fork, and calls that
 * need it to have no thread but its own. */
#pragma once
#include "agent/run.h"

/* The process is ending: a run is stopped and its profile delivered, and no other will start. */
void lifetime_shut_down(struct agent *agent, bool jvm_usable);

/* Suspends the run and hands over its profile, before _exit or exec. Signal-safe, and safe after vfork. True
 * if lifetime_return should follow, should the process go on. */
bool lifetime_leave(struct agent *agent, enum departure how);

/* The same in the handler of a signal that is about to end the process. */
void lifetime_die(struct agent *agent);

/* Waits if another thread has called that, so that the signal still decides the exit status. Only a debugger
 * can keep it from doing so. Signal-safe. */
void lifetime_await_death(const struct agent *agent);

/* Ends any run for good, and leaves no thread of ours, before the program installs a seccomp filter. False in
 * a child of vfork, where it does nothing. */
bool lifetime_confine(struct agent *agent);

/* Suspends the run, and waits until the kernel no longer counts our threads. Returns the same. */
bool lifetime_suspend_threads(struct agent *agent);

/* Keeps errno. */
void lifetime_return(struct agent *agent);

/* In a new child of fork, where the run is the parent's. Signal-safe. */
void lifetime_after_fork(struct agent *agent);

/* Later, once the program's own fork handlers have unlocked its allocator: a preloaded run goes on, with data
 * of its own. */
void lifetime_begin_in_child(struct agent *agent);

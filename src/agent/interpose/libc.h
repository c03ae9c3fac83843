/* This folder intercepts functions of the C library, in a program that preloads or links the agent. A JVM
 * that loads it with -agentpath or an attach never reaches them. Each passes the call on unchanged unless a
 * run is affected. */
#pragma once
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int capset(cap_user_header_t header, const struct __user_cap_data_struct *data);

/* Not in musl, nor before glibc 2.34. */
// NOLINTNEXTLINE(readability-redundant-declaration,readability-inconsistent-declaration-parameter-name)
EXPORTED int execveat(int folder, const char *path, char *const words[], char *const environment[],
                      int flags);

// clang-format off
#define PASSED_ON(X) X(pthread_create) X(fork) X(daemon) X(unshare) X(setns) X(capset) X(syscall) X(prctl) \
    X(sigaction) X(signal) X(raise) X(kill) X(sigwait) X(sigwaitinfo) X(sigtimedwait) X(signalfd) \
    X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen) \
    X(setenv) X(unsetenv) X(putenv)
// clang-format on

#define DECLARE_NEXT(name) __typeof__(name) *(name);
struct libc_functions {
    PASSED_ON(DECLARE_NEXT)
    int (*siginterrupt)(int number, int interrupts);
};

/* The next definitions in the loader's order, which ours hide. They are looked up on first use, since another
 * library's constructor may call before ours has run. No signal handler can call that early. */
const struct libc_functions *next(void);

/* Returns NULL until `next` has been called. Use it in functions that an allocator calls as it starts, since
 * the lookup allocates. */
const struct libc_functions *next_if_found(void);

/* Gets and sets the action that the program sees for a signal on which our handler is installed. False, with
 * nothing done, for any other signal or in a process without a run. Signal-safe. */
bool exchange_behind_ours(int number, const struct sigaction *action_or_null, struct sigaction *old_or_null);

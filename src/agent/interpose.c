/* Functions of the C library that we stand in front of, in a program that preloads or links this one. A JVM
 * that loads us as its agent never reaches them. Each passes the call on unchanged unless a run is in its
 * way.
 */
#include "agent/control.h"
#include "agent/lifetime.h"
#include "agent/preload.h"
#include "agent/startup.h"
#include "sigsafe/chain.h"
#include "source/signals.h"
#include "source/thread_hook.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved names */

EXPORTED int capset(cap_user_header_t header, const struct __user_cap_data_struct *data);

// clang-format off
#define PASSED_ON(X) X(pthread_create) X(sigaction) X(signal) X(fork) X(daemon) X(execve) X(execvpe) \
    X(fexecve) X(unshare) X(setns) X(capset) X(sigwait) X(sigwaitinfo) X(sigtimedwait) X(signalfd)
// clang-format on

#define DECLARE_NEXT(name) __typeof__(name) *(name);
static struct next { PASSED_ON(DECLARE_NEXT) } functions;

/* Another library's constructor may call before ours has run, but no signal handler can. */
static const struct next *next(void) {
    static _Atomic bool found;
#define FIND_NEXT(name) functions.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
    if (!found) {
        PASSED_ON(FIND_NEXT)
        found = true;
    }
    return &functions;
}

/* Threads */

static int own_create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                             void *argument) {
    if (is_own_code((const void *)routine))
        return next()->pthread_create(thread, attributes, routine, argument);
    startup_notice_new_thread();
    return thread_hook_create(next()->pthread_create, thread, attributes, routine, argument);
}

EXPORTED __typeof__(pthread_create) pthread_create __attribute__((alias("own_create_thread")));

/* Signals. A program that put its own handler in place of ours would die of a guarded load or a sample. */

static bool exchange_behind_ours(int number, const struct sigaction *action, struct sigaction *old) {
    /* A child of vfork has our memory, but handlers of its own. */
    if (getpid() != the_agent.process)
        return false;
    if (number == SIGSEGV && action)
        startup_notice_fault_handler((const void *)action->sa_sigaction);
    return chain_exchange(number, action, old);
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!is_own_code(__builtin_return_address(0)) && exchange_behind_ours(number, action, old))
        return 0;
    return next()->sigaction(number, action, old);
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) {
    struct sigaction old;
    if (handler != SIG_ERR &&
        exchange_behind_ours(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART},
                             &old))
        return old.sa_handler;
    return next()->signal(number, handler);
}

/* What `signal` becomes in a program that is compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler);  // NOLINT: the C library's name
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler) { // NOLINT
    const struct sigaction action = {.sa_handler = handler, .sa_flags = (int)(SA_RESETHAND | SA_NODEFER)};
    struct sigaction old;
    return exchange_behind_ours(number, &action, &old) || next()->sigaction(number, &action, &old) == 0
               ? old.sa_handler
               : SIG_ERR;
}

/* A thread that waits for every signal takes any as the order to shut down. */
static const sigset_t *without_ours(const sigset_t *awaited, sigset_t *copy) {
    *copy = *awaited;
    signals_spare(copy);
    return copy;
}

EXPORTED int sigwait(const sigset_t *awaited, int *number) {
    return next()->sigwait(without_ours(awaited, &(sigset_t){0}), number);
}

EXPORTED int sigwaitinfo(const sigset_t *awaited, siginfo_t *info) {
    return next()->sigwaitinfo(without_ours(awaited, &(sigset_t){0}), info);
}

EXPORTED int sigtimedwait(const sigset_t *awaited, siginfo_t *info, const struct timespec *limit) {
    return next()->sigtimedwait(without_ours(awaited, &(sigset_t){0}), info, limit);
}

EXPORTED int signalfd(int fd, const sigset_t *awaited, int flags) {
    return next()->signalfd(fd, without_ours(awaited, &(sigset_t){0}), flags);
}

/* Children */

static pid_t follow_if_child(pid_t result) {
    if (result == 0)
        lifetime_begin_in_child(&the_agent);
    return result;
}

EXPORTED pid_t fork(void) {
    return follow_if_child(next()->fork());
}

EXPORTED int daemon(int keeps_folder, int keeps_streams) {
    return follow_if_child(next()->daemon(keeps_folder, keeps_streams));
}

/* Leaving. A sample that fell due during exec would end the new program. */

static int came_back(bool had_left, int result) {
    if (had_left)
        lifetime_return(&the_agent);
    return result;
}

/* A search of PATH tries many files that are not there. */
static bool leave_for(const char *path) {
    const bool is_missing = path && strchr(path, '/') && access(path, F_OK) != 0 && errno == ENOENT;
    return !is_missing && lifetime_leave(&the_agent, LEAVING_BY_EXEC);
}

EXPORTED int execve(const char *path, char *const words[], char *const environment[]) {
    const bool had_left = leave_for(path);
    return came_back(had_left, next()->execve(path, words, environment));
}

EXPORTED int execvpe(const char *name, char *const words[], char *const environment[]) {
    const bool had_left = leave_for(name);
    return came_back(had_left, next()->execvpe(name, words, environment));
}

EXPORTED int fexecve(int fd, char *const words[], char *const environment[]) {
    const bool had_left = leave_for(NULL);
    return came_back(had_left, next()->fexecve(fd, words, environment));
}

// NOLINTNEXTLINE(readability-redundant-declaration): not in musl, nor before glibc 2.34
EXPORTED int execveat(int folder, const char *path, char *const words[], char *const environment[],
                      int flags);
EXPORTED int execveat(int folder, const char *path, char *const words[], char *const environment[],
                      int flags) {
    const bool had_left = leave_for(NULL);
    return came_back(had_left, (int)syscall(SYS_execveat, folder, path, words, environment, flags));
}

EXPORTED int execv(const char *path, char *const words[]) {
    return execve(path, words, environ);
}

EXPORTED int execvp(const char *name, char *const words[]) {
    return execvpe(name, words, environ);
}

static int exec_listed(__typeof__(execve) *exec, const char *path, const char *first, va_list *rest,
                       bool lists_environment) {
    va_list counted;
    va_copy(counted, *rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **words = alloca(count * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(*rest, char *);
    return exec(path, words, lists_environment ? va_arg(*rest, char **) : environ);
}

#define DEFINE_LISTED_EXEC(name, exec, lists_environment)                                                    \
    EXPORTED int name(const char *path, const char *first, ...) {                                            \
        va_list rest;                                                                                        \
        va_start(rest, first);                                                                               \
        const int result = exec_listed(exec, path, first, &rest, lists_environment);                         \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }

DEFINE_LISTED_EXEC(execl, execve, false)
DEFINE_LISTED_EXEC(execle, execve, true)
DEFINE_LISTED_EXEC(execlp, execvpe, false)

/* Shells and forked workers end so, and run no destructor. */
EXPORTED void _exit(int status) {
    lifetime_leave(&the_agent, LEAVING_FOR_GOOD);
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORTED void _Exit(int status) {
    _exit(status);
}

/* The kernel refuses the first two to a process with several threads. After the third, a thread with other
 * capabilities would make the C library abort in the next setgid. */

EXPORTED int unshare(int flags) {
    const bool had_left = lifetime_step_aside(&the_agent);
    return came_back(had_left, next()->unshare(flags));
}

EXPORTED int setns(int fd, int kind) {
    const bool had_left = lifetime_step_aside(&the_agent);
    return came_back(had_left, next()->setns(fd, kind));
}

EXPORTED int capset(cap_user_header_t header, const struct __user_cap_data_struct *data) {
    const bool had_left = lifetime_step_aside(&the_agent);
    return came_back(had_left, next()->capset(header, data));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void on_fork_in_child(void) {
    lifetime_after_fork(&the_agent);
}

__attribute__((constructor)) static void on_load(void) {
    const int saved_errno = errno;
    const bool preloaded = preload_is_ours();
    /* Our own use of the name is bound as the program's is, which the compiler must not foresee. */
    thread_creator *volatile bound = pthread_create;
    if (preloaded || bound == own_create_thread) {
        next();
        thread_hook_expect_calls();
    }
    pthread_atfork(NULL, NULL, on_fork_in_child);
    if (preloaded)
        preload_begin();
    errno = saved_errno;
}

/* Threads, children and the end of the process, and the library's own start. */
#include "agent/control.h"
#include "agent/cpu.h"
#include "agent/fatal_signals.h"
#include "agent/first_copy.h"
#include "agent/interpose/libc.h"
#include "agent/lifetime.h"
#include "agent/preload.h"
#include "agent/startup.h"
#include "base/sanitizers.h"
#include "source/thread_hook.h"

#include <errno.h>
#include <sys/syscall.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier): the C
 * library's */

static int own_create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                             void *argument) {
    if (is_own_code((const void *)routine))
        return next()->pthread_create(thread, attributes, routine, argument);
    startup_notice_new_thread();
    return thread_hook_create(next()->pthread_create, thread, attributes, routine, argument);
}

EXPORTED __typeof__(pthread_create) pthread_create __attribute__((alias("own_create_thread")));

static int came_back(bool had_left, int result) {
    if (had_left)
        lifetime_return(&the_agent);
    return result;
}

/* A child's leak check would warn of a thread of ours that its parent had. */
static bool prepare_fork(void) {
    return sanitizer_finds_leaks() && lifetime_step_aside(&the_agent);
}

static pid_t finish_fork(bool had_left, pid_t result) {
    if (result == 0)
        lifetime_begin_in_child(&the_agent);
    return came_back(had_left && result != 0, result);
}

EXPORTED pid_t fork(void) {
    const bool had_left = prepare_fork();
    return finish_fork(had_left, next()->fork());
}

/* The parent ends inside, by a private name of _exit, unless the fork fails. */
EXPORTED int daemon(int keeps_folder, int keeps_streams) {
    const bool had_left = prepare_fork() || lifetime_leave(&the_agent, LEAVING_BY_EXEC);
    return finish_fork(had_left, next()->daemon(keeps_folder, keeps_streams));
}

static void save_before_exit(void) {
    lifetime_leave(&the_agent, LEAVING_FOR_GOOD);
    lifetime_await_death(&the_agent);
}

/* Shells and forked workers end so, and run no destructor. A plain call of syscall could reach another
 * preloaded library, which would pass it on to our own, and so back here. */
EXPORTED void _exit(int status) {
    save_before_exit();
    for (;;)
        system_call(SYS_exit_group, (const long[6]){status});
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

/* AddressSanitizer's shared library refuses to run unless it comes first, or is told this. */
EXPORTED const char *__asan_default_options(void);
EXPORTED const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier) */

static void save_before_death(void) {
    lifetime_die(&the_agent);
}

static void on_fork_in_child(void) {
    lifetime_after_fork(&the_agent);
}

__attribute__((constructor)) static void on_load(void) {
    const int saved_errno = errno;
    sanitizer_pause();
    first_copy();
    const bool preloaded = preload_is_ours();
    /* Our own use of the name is bound as the program's is, which the compiler must not foresee. */
    thread_creator *volatile bound = pthread_create;
    if (preloaded || bound == own_create_thread) {
        fatal_signals_prepare(next()->sigaction, save_before_death);
        at_quick_exit(save_before_exit);
        thread_hook_expect_calls();
    }
    pthread_atfork(NULL, NULL, on_fork_in_child);
    if (preloaded)
        preload_begin();
    sanitizer_resume();
    errno = saved_errno;
}

/* Intercepts the creation of threads and children and the end of the process. The library's constructor is
 * here too. */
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

static int resume_and_return(bool had_left, int result) {
    if (had_left)
        lifetime_return(&the_agent);
    return result;
}

/* LeakSanitizer in the child would warn about our threads in the parent. */
static bool prepare_fork(void) {
    return sanitizer_finds_leaks() && lifetime_suspend_threads(&the_agent);
}

static pid_t finish_fork(bool had_left, pid_t result) {
    if (result == 0)
        lifetime_begin_in_child(&the_agent);
    return resume_and_return(had_left && result != 0, result);
}

EXPORTED pid_t fork(void) {
    const bool had_left = prepare_fork();
    return finish_fork(had_left, next()->fork());
}

/* Unless the fork fails, the parent ends inside daemon, through an internal alias of _exit that we cannot
 * intercept. */
EXPORTED int daemon(int keeps_folder, int keeps_streams) {
    const bool had_left = prepare_fork() || lifetime_leave(&the_agent, LEAVING_BY_EXEC);
    return finish_fork(had_left, next()->daemon(keeps_folder, keeps_streams));
}

static void save_before_exit(void) {
    lifetime_leave(&the_agent, LEAVING_FOR_GOOD);
    lifetime_await_death(&the_agent);
}

/* Shells and forked workers end with _exit, which runs no destructor. A plain call of syscall could reach
 * another preloaded library, which would pass it on to our own, and so back here. */
EXPORTED void _exit(int status) {
    save_before_exit();
    for (;;)
        system_call(SYS_exit_group, (const long[6]){status});
}

EXPORTED void _Exit(int status) {
    _exit(status);
}

/* The kernel refuses unshare and setns in a process with several threads. After capset, a thread with other
 * capabilities would make the C library abort in the next setgid. */

EXPORTED int unshare(int flags) {
    const bool had_left = lifetime_suspend_threads(&the_agent);
    return resume_and_return(had_left, next()->unshare(flags));
}

EXPORTED int setns(int fd, int kind) {
    const bool had_left = lifetime_suspend_threads(&the_agent);
    return resume_and_return(had_left, next()->setns(fd, kind));
}

EXPORTED int capset(cap_user_header_t header, const struct __user_cap_data_struct *data) {
    const bool had_left = lifetime_suspend_threads(&the_agent);
    return resume_and_return(had_left, next()->capset(header, data));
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
    /* The loader binds our use of the name as it binds the program's. The pointer is volatile so that the
     * compiler does not assume our definition. */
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

/* Intercepts syscall and prctl. */
#include "agent/control.h"
#include "agent/cpu.h"
#include "agent/fatal_signals.h"
#include "agent/interpose/libc.h"
#include "agent/lifetime.h"
#include "agent/next_program.h"
#include "agent/seccomp_filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/syscall.h>

/* Callers see both as variadic, which uses the same registers. With fixed parameters they can end in a tail
 * call, and so add no frame to a stack. */
EXPORTED long own_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
EXPORTED int own_prctl(int option, long a, long b, long c, long d) __asm__("prctl");

static long pass_on(long number, long a, long b, long c, long d, long e, long f) {
    enum { MAX_ERRNO = 4095 };
    const struct libc_functions *libc = next_if_found();
    if (libc)
        return libc->syscall(number, a, b, c, d, e, f);
    const long result = system_call(number, (const long[]){a, b, c, d, e, f});
    if (result >= 0 || result < -MAX_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}

/* A NULL filter means strict mode, which allows almost no system call. */
static void before_seccomp(const struct sock_fprog *filter_or_null) {
    if (the_agent.is_confined || (filter_or_null && seccomp_filter_allows_agent(filter_or_null)))
        return;
    const int saved_errno = errno;
    if (lifetime_confine(&the_agent))
        next_program_announce_filter();
    errno = saved_errno;
}

static void before_prctl(long option, long mode, long filter) {
    if (option == PR_SET_SECCOMP && (mode == SECCOMP_MODE_STRICT || (mode == SECCOMP_MODE_FILTER && filter)))
        before_seccomp(mode == SECCOMP_MODE_STRICT ? NULL : (const struct sock_fprog *)filter);
}

struct kernel_sigaction {
    sighandler_t handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static __attribute__((noinline)) long change_action(int number, const struct kernel_sigaction *action,
                                                    struct kernel_sigaction *old) {
    struct sigaction given = {0}, earlier;
    if (action) {
        given = (struct sigaction){.sa_handler = action->handler, .sa_flags = (int)action->flags};
        memcpy(&given.sa_mask, &action->mask, sizeof action->mask);
    }
    const bool is_behind = exchange_behind_ours(number, action ? &given : NULL, &earlier);
    if (!is_behind &&
        pass_on(SYS_rt_sigaction, number, (long)action, (long)old, sizeof action->mask, 0, 0) != 0)
        return -1;
    if (is_behind && old) {
        *old = (struct kernel_sigaction){earlier.sa_handler, (unsigned)earlier.sa_flags,
                                         .restorer = earlier.sa_restorer};
        memcpy(&old->mask, &earlier.sa_mask, sizeof old->mask);
    }
    if (old && fatal_signals_own(old->handler))
        *old = (struct kernel_sigaction){.handler = SIG_DFL};
    if (action && given.sa_handler == SIG_DFL)
        fatal_signals_watch(number);
    return 0;
}

/* Libraries probe for seccomp with calls that must fail: strict mode with flags, or filter mode without a
 * filter. */
long own_syscall(long number, long a, long b, long c, long d, long e, long f) {
    switch (is_own_code(__builtin_return_address(0)) ? -1 : number) {
    case SYS_rt_sigaction:
        if (d == sizeof(uint64_t))
            return change_action((int)a, (const struct kernel_sigaction *)b, (struct kernel_sigaction *)c);
        break;
    case SYS_seccomp:
        if (((int)a == SECCOMP_SET_MODE_STRICT && !(int)b && !c) || ((int)a == SECCOMP_SET_MODE_FILTER && c))
            before_seccomp((const struct sock_fprog *)c);
        break;
    case SYS_prctl:
        before_prctl((int)a, b, c);
        break;
    case SYS_exit_group:
        _exit((int)a);
    case SYS_execve:
        return execve((const char *)a, (char *const *)b, (char *const *)c);
    case SYS_execveat:
        return execveat((int)a, (const char *)b, (char *const *)c, (char *const *)d, (int)e);
    case SYS_unshare:
        return unshare((int)a);
    case SYS_setns:
        return setns((int)a, (int)b);
    case SYS_capset:
        return capset((cap_user_header_t)a, (const struct __user_cap_data_struct *)b);
    default:
        break;
    }
    return pass_on(number, a, b, c, d, e, f);
}

int own_prctl(int option, long a, long b, long c, long d) {
    before_prctl(option, a, b);
    const struct libc_functions *libc = next_if_found();
    return libc ? libc->prctl(option, a, b, c, d) : (int)pass_on(SYS_prctl, option, a, b, c, d, 0);
}

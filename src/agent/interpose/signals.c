/* Intercepts changes of signal actions. If the program replaced our handler with its own or with the default,
 * a guarded load or a sample would kill it. The C library's older functions call sigaction by an internal
 * name, so each of them is intercepted too. */
#include "source/signals.h"
#include "agent/control.h"
#include "agent/fatal_signals.h"
#include "agent/interpose/libc.h"
#include "agent/startup.h"
#include "sigsafe/chain.h"

#include <errno.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier): the C
 * library's */

bool exchange_behind_ours(int number, const struct sigaction *action_or_null, struct sigaction *old_or_null) {
    /* A child of vfork has our memory, but handlers of its own. */
    if (!agent_is_in_this_process(&the_agent))
        return false;
    if (number == SIGSEGV && action_or_null)
        startup_notice_fault_handler((const void *)action_or_null->sa_sigaction);
    return chain_exchange(number, action_or_null, old_or_null);
}

static int exchange(int number, const struct sigaction *action, struct sigaction *old) {
    const bool resets = action && action->sa_handler == SIG_DFL;
    if (!exchange_behind_ours(number, action, old) && next()->sigaction(number, action, old) != 0)
        return -1;
    if (old && fatal_signals_own(old->sa_handler))
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    if (resets)
        fatal_signals_watch(number);
    return 0;
}

static sighandler_t exchange_handler(int number, sighandler_t handler, unsigned flags) {
    struct sigaction old;
    if (handler == SIG_ERR)
        errno = EINVAL;
    else if (exchange(number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, &old) == 0)
        return old.sa_handler;
    return SIG_ERR;
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    return is_own_code(__builtin_return_address(0)) ? next()->sigaction(number, action, old)
                                                    : exchange(number, action, old);
}

/* The C library's signal takes account of earlier calls of siginterrupt. */
EXPORTED sighandler_t signal(int number, sighandler_t handler) {
    if (exchange_behind_ours(number, NULL, NULL))
        return exchange_handler(number, handler, SA_RESTART);
    const sighandler_t old = next()->signal(number, handler);
    if (handler == SIG_DFL)
        fatal_signals_watch(number);
    return fatal_signals_own(old) ? SIG_DFL : old;
}

/* What `signal` becomes in a program that is compiled as strict ISO C. */
// NOLINTNEXTLINE(readability-redundant-declaration): not in musl
EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler);
EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler) {
    return exchange_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}

#define ALSO_NAMED(function, name)                                                                           \
    __asm__(".globl " #name "\n.type " #name ", %function\n.set " #name ", " #function)
ALSO_NAMED(sigaction, __sigaction);
ALSO_NAMED(signal, bsd_signal);
ALSO_NAMED(signal, ssignal);
ALSO_NAMED(sysv_signal, __sysv_signal);

EXPORTED int sigignore(int number) {
    return exchange_handler(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

EXPORTED sighandler_t sigset(int number, sighandler_t handler) {
    sigset_t one, before;
    sigemptyset(&one);
    struct sigaction old;
    const bool holds = handler == SIG_HOLD;
    if (sigaddset(&one, number) != 0 ||
        exchange(number, holds ? NULL : &(struct sigaction){.sa_handler = handler}, &old) != 0 ||
        sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &one, &before) != 0)
        return SIG_ERR;
    return sigismember(&before, number) ? SIG_HOLD : old.sa_handler;
}

/* glibc keeps this for programs that were linked before its release 2.21. */
struct signal_vector {
    sighandler_t handler;
    int mask, flags;
};

EXPORTED int own_sigvec(int number, const struct signal_vector *vector,
                        struct signal_vector *old) __asm__("sigvec");
EXPORTED int own_sigvec(int number, const struct signal_vector *vector, struct signal_vector *old) {
    static const unsigned flags[] = {SA_ONSTACK, SA_RESTART, SA_RESETHAND},
                          interrupts = 2; /* the opposite of the second */
    struct sigaction action = {.sa_handler = vector ? vector->handler : NULL}, earlier;
    for (unsigned i = 0; vector && i < COUNT_OF(flags); i++)
        action.sa_flags |= ((unsigned)vector->flags ^ interrupts) >> i & 1 ? (int)flags[i] : 0;
    if (vector)
        memcpy(&action.sa_mask, &vector->mask, sizeof vector->mask);
    if (exchange(number, vector ? &action : NULL, &earlier) != 0)
        return -1;
    struct signal_vector result = {earlier.sa_handler, .flags = (int)interrupts};
    memcpy(&result.mask, &earlier.sa_mask, sizeof result.mask);
    for (unsigned i = 0; i < COUNT_OF(flags); i++)
        result.flags ^= (unsigned)earlier.sa_flags & flags[i] ? 1 << i : 0;
    if (old)
        *old = result;
    return 0;
}

EXPORTED int siginterrupt(int number, int interrupts) {
    struct sigaction action;
    if (!exchange_behind_ours(number, NULL, &action))
        return next()->siginterrupt(number, interrupts);
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return exchange(number, &action, NULL);
}

/* A handler with SA_RESETHAND has the kernel restore the default, and then sends its signal again. */
EXPORTED int raise(int number) {
    if (!is_own_code(__builtin_return_address(0)))
        fatal_signals_watch(number);
    return next()->raise(number);
}

EXPORTED int kill(pid_t pid, int number) {
    fatal_signals_watch(number);
    return next()->kill(pid, number);
}

/* A thread that waits for every signal usually shuts the program down on any of them. */
static const sigset_t *without_ours(const sigset_t *awaited, sigset_t *copy) {
    *copy = *awaited;
    signals_exclude_ours(copy);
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

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier) */

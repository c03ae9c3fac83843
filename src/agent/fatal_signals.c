#include "agent/fatal_signals.h"

#include "base/watcher.h"
#include "sigsafe/chain.h"

#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define BIT(signal) (UINT64_C(1) << (signal))

static const uint64_t sent_signals = BIT(SIGHUP) | BIT(SIGINT) | BIT(SIGQUIT) | BIT(SIGTERM) | BIT(SIGUSR1) |
                                     BIT(SIGUSR2) | BIT(SIGPIPE) | BIT(SIGALRM) | BIT(SIGXCPU) | BIT(SIGXFSZ);
static const uint64_t fault_signals =
    BIT(SIGILL) | BIT(SIGFPE) | BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGTRAP) | BIT(SIGSYS);
static const uint64_t harmless_signals = BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH) |
                                         BIT(SIGSTOP) | BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU);

enum { STANDARD_SIGNALS = 32 };

static __typeof__(sigaction) *libc_sigaction;
static void (*save_profile)(void);
static _Atomic bool are_watched;

static bool is_among(uint64_t signals, int signal) {
    return signal > 0 && signal < STANDARD_SIGNALS && signals & BIT(signal);
}

/* In the first process of a PID namespace, the kernel ignores every signal that has the default action,
 * except the process's own faults. */
static bool leaves_process_alive(int signal, const siginfo_t *info) {
    return is_among(harmless_signals, signal) ||
           (getpid() == 1 && !(info && info->si_code > 0 && is_among(fault_signals, signal)));
}

/* The signal is delivered again when the handler returns, so that a core dump shows where the program was. */
static void save_and_die(int signal, siginfo_t *info, void *context) {
    if (leaves_process_alive(signal, info))
        return;
    /* Our threads cannot block the faults, so one that is sent to the process can come to the very thread
     * that is to save the profile. */
    if (info && info->si_code <= 0 && watcher_has_thread(gettid()) &&
        syscall(SYS_tgkill, getpid(), getpid(), signal) == 0)
        return;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    save_profile();
    libc_sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (!info || syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, info) != 0)
        syscall(SYS_tgkill, getpid(), gettid(), signal);
    /* After sigsuspend or ppoll, the mask that is restored may block it. */
    sigdelset(&all, signal);
    if (context)
        ((ucontext_t *)context)->uc_sigmask = all;
    else
        pthread_sigmask(SIG_SETMASK, &all, NULL);
}

void fatal_signals_prepare(__typeof__(sigaction) *set_action, void (*save)(void)) {
    libc_sigaction = set_action;
    save_profile = save;
    chain_set_default(save_and_die);
}

bool fatal_signals_own(sighandler_t handler) {
    return (uintptr_t)handler == (uintptr_t)save_and_die;
}

static void update(int signal) {
    struct sigaction action;
    if (!is_among(~(harmless_signals | BIT(SIGKILL)), signal) || libc_sigaction(signal, NULL, &action) != 0 ||
        !(are_watched ? action.sa_handler == SIG_DFL : fatal_signals_own(action.sa_handler)))
        return;
    action = are_watched ? (struct sigaction){.sa_sigaction = save_and_die,
                                              .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART}
                         : (struct sigaction){.sa_handler = SIG_DFL};
    libc_sigaction(signal, &action, NULL);
}

void fatal_signals_watch_all(bool wanted) {
    const bool changes = wanted || are_watched;
    are_watched = wanted && getpid() != 1;
    for (int signal = 1; changes && signal < STANDARD_SIGNALS; signal++)
        update(signal);
}

void fatal_signals_watch(int signal) {
    const int saved_errno = errno;
    if (are_watched)
        update(signal);
    errno = saved_errno;
}

bool fatal_signals_block(sigset_t *before) {
    sigset_t blocked;
    sigemptyset(&blocked);
    for (int signal = 1; signal < STANDARD_SIGNALS; signal++)
        if (is_among(sent_signals, signal))
            sigaddset(&blocked, signal);
    return are_watched && pthread_sigmask(SIG_BLOCK, &blocked, before) == 0;
}

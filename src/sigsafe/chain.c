#include "sigsafe/chain.h"

#include <stddef.h>

static struct chain *_Atomic installed[NSIG];
static void (*_Atomic default_handler)(int, siginfo_t *, void *);
static __typeof__(sigaction) *_Atomic next_sigaction;

void chain_use_sigaction(__typeof__(sigaction) *next) {
    next_sigaction = next;
}

int chain_sigaction(int signal, const struct sigaction *action_or_null, struct sigaction *old_or_null) {
    return (next_sigaction ? next_sigaction : sigaction)(signal, action_or_null, old_or_null);
}

static bool is_function(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

bool chain_install(struct chain *chain, int signal, const struct sigaction *action) {
    struct sigaction current;
    if (chain_sigaction(signal, NULL, &current) != 0)
        return false;
    if (current.sa_sigaction == default_handler)
        current = (struct sigaction){.sa_handler = SIG_DFL};
    if (chain->handler && is_function(&current))
        return true;
    chain->earlier[chain->in_force] = current;
    struct sigaction ours = *action;
    ours.sa_flags |= SA_SIGINFO;
    if (chain_sigaction(signal, &ours, NULL) != 0)
        return false;
    chain->handler = action->sa_sigaction;
    installed[signal] = chain;
    return true;
}

void chain_remove(struct chain *chain, int signal) {
    struct sigaction current;
    if (chain->handler && chain_sigaction(signal, NULL, &current) == 0 &&
        current.sa_sigaction == chain->handler &&
        chain_sigaction(signal, &chain->earlier[chain->in_force], NULL) == 0)
        chain->handler = NULL;
}

/* The application's handler runs inside ours. For a fault it gets its flags and its mask. For a sampling
 * signal only its choice of stack counts, which may be the only one large enough, as in Go. */
static void copy_flags_and_mask(int signal, struct sigaction *ours, const struct sigaction *theirs) {
    const bool for_faults = signal == SIGSEGV || signal == SIGBUS;
    const int taken = SA_ONSTACK | (for_faults ? SA_NODEFER | SA_RESTART : 0);
    ours->sa_flags = (ours->sa_flags & ~taken) | (theirs->sa_flags & taken);
    if (for_faults)
        ours->sa_mask = theirs->sa_mask;
}

bool chain_exchange(int signal, const struct sigaction *action_or_null, struct sigaction *old_or_null) {
    struct chain *chain = signal > 0 && signal < NSIG ? installed[signal] : NULL;
    struct sigaction ours;
    if (!chain || !chain->handler || chain_sigaction(signal, NULL, &ours) != 0 ||
        ours.sa_sigaction != chain->handler)
        return false;
    const unsigned in_force = chain->in_force;
    const struct sigaction old = chain->earlier[in_force];
    if (action_or_null) {
        chain->earlier[!in_force] = *action_or_null;
        chain->in_force = !in_force;
        copy_flags_and_mask(signal, &ours, action_or_null);
        chain_sigaction(signal, &ours, NULL);
    }
    if (old_or_null)
        *old_or_null = old;
    return true;
}

/* A later handler may have dealt with a SIGTRAP that the program raised, and pass it on all the same. */
static bool is_fault(const struct chain *chain, int signal, const siginfo_t *info) {
    struct sigaction front;
    if (signal != SIGTRAP || !info)
        return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL;
    return info->si_code == SI_KERNEL || info->si_code == TRAP_BRKPT ||
           (info->si_code == SI_TKILL && chain_sigaction(signal, NULL, &front) == 0 &&
            front.sa_sigaction == chain->handler);
}

/* Our own signals come from timers and perf events, and may arrive after their run. Of the interval timers,
 * we use only SIGPROF's. */
static bool was_sent(const siginfo_t *info) {
    return info &&
           (info->si_code == SI_USER || info->si_code == SI_TKILL || info->si_code == SI_QUEUE ||
            (info->si_code == SI_KERNEL && (info->si_signo == SIGVTALRM || info->si_signo == SIGALRM)));
}

void chain_forward(struct chain *chain, int signal, siginfo_t *info, void *context) {
    const unsigned in_force = chain->in_force;
    const struct sigaction *earlier = &chain->earlier[in_force];
    static const struct sigaction by_default = {.sa_handler = SIG_DFL};
    if (is_function(earlier)) {
        /* Ours stays, to guard our reads and to save the profile when the fault is repeated. */
        if ((unsigned)earlier->sa_flags & SA_RESETHAND && is_fault(chain, signal, info)) {
            chain->earlier[!in_force] = by_default;
            chain->in_force = !in_force;
        }
        if (earlier->sa_flags & SA_SIGINFO)
            earlier->sa_sigaction(signal, info, context);
        else
            earlier->sa_handler(signal);
    } else if (earlier->sa_handler == SIG_IGN && was_sent(info)) {
        return;
    } else if (default_handler && (was_sent(info) || is_fault(chain, signal, info))) {
        default_handler(signal, info, context);
    } else if (is_fault(chain, signal, info)) {
        chain_sigaction(signal, &by_default, NULL);
        raise(signal);
    }
}

void chain_set_default(void (*handler)(int, siginfo_t *, void *)) {
    default_handler = handler;
}

/* NULL unless the program ignores the signal behind our handler. Otherwise it sets `front`. */
static struct chain *chain_if_ignored(int signal, struct sigaction *front) {
    struct chain *chain = installed[signal];
    return chain && chain->handler && chain->earlier[chain->in_force].sa_handler == SIG_IGN &&
                   chain_sigaction(signal, NULL, front) == 0
               ? chain
               : NULL;
}

void chain_before_exec(void) {
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction front;
        struct chain *chain = chain_if_ignored(signal, &front);
        if (chain && front.sa_sigaction == chain->handler)
            chain_sigaction(signal, &(struct sigaction){.sa_handler = SIG_IGN}, &chain->set_aside);
    }
}

void chain_after_exec(void) {
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction front;
        const struct chain *chain = chain_if_ignored(signal, &front);
        if (chain && front.sa_handler == SIG_IGN && chain->set_aside.sa_sigaction == chain->handler)
            chain_sigaction(signal, &chain->set_aside, NULL);
    }
}

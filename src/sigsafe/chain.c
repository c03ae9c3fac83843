#include "sigsafe/chain.h"

#include <stddef.h>

static bool is_function(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

bool chain_install(struct chain *chain, int signal, const struct sigaction *action) {
    struct sigaction current;
    if (sigaction(signal, NULL, &current) != 0)
        return false;
    if (chain->handler && is_function(&current))
        return true;
    chain->earlier = current;
    struct sigaction ours = *action;
    ours.sa_flags |= SA_SIGINFO;
    if (sigaction(signal, &ours, NULL) != 0)
        return false;
    chain->handler = action->sa_sigaction;
    return true;
}

void chain_remove(struct chain *chain, int signal) {
    struct sigaction current;
    if (chain->handler && sigaction(signal, NULL, &current) == 0 && current.sa_sigaction == chain->handler &&
        sigaction(signal, &chain->earlier, NULL) == 0)
        chain->handler = NULL;
}

static bool is_fault(int signal, const siginfo_t *info) {
    const bool raised_by_instruction = info && (info->si_code == SI_KERNEL || info->si_code == TRAP_BRKPT);
    return signal == SIGSEGV || signal == SIGBUS || (signal == SIGTRAP && raised_by_instruction);
}

void chain_forward(const struct chain *chain, int signal, siginfo_t *info, void *context) {
    const struct sigaction *earlier = &chain->earlier;
    static const struct sigaction by_default = {.sa_handler = SIG_DFL};
    if (is_function(earlier)) {
        /* A one-shot crash handler returns, and counts on the repeated fault to end the process. */
        if ((unsigned)earlier->sa_flags & SA_RESETHAND && is_fault(signal, info))
            sigaction(signal, &by_default, NULL);
        if (earlier->sa_flags & SA_SIGINFO)
            earlier->sa_sigaction(signal, info, context);
        else
            earlier->sa_handler(signal);
    } else if (is_fault(signal, info)) {
        sigaction(signal, &by_default, NULL);
        raise(signal);
    }
}

/* A signal handler placed in front of the one that the process already had. */
#pragma once
#include <signal.h>
#include <stdbool.h>

/* One per signal, static, and zero at first. The caller serialises install and remove. */
struct chain {
    struct sigaction earlier;
    void (*handler)(int, siginfo_t *, void *); /* NULL while not in the chain */
};

/* Does nothing if we are in the chain already: a later handler may call ours, and two that call each
 * other never return. */
bool chain_install(struct chain *chain, int signal, const struct sigaction *action);

/* Puts the earlier handler back, unless a later one may rely on ours. */
void chain_remove(struct chain *chain, int signal);

/* Hands over a signal that is not ours. With no earlier handler, a fault ends the process as it would
 * have, and anything else is ignored. Signal-safe. */
void chain_forward(const struct chain *chain, int signal, siginfo_t *info, void *context);

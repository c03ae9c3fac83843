/* A signal handler placed in front of the one that the process already had. */
#pragma once
#include <signal.h>
#include <stdbool.h>

/* One per signal, static, and zero at first. The caller serialises install and remove. */
struct chain {
    struct sigaction earlier[2]; /* the one not in force takes a change, while handlers read the other */
    _Atomic unsigned in_force;
    void (*handler)(int, siginfo_t *, void *); /* NULL while not in the chain */
    struct sigaction set_aside;                /* ours, during an exec */
};

/* Where we interpose on sigaction, our own calls must go to the next definition. Another library may
 * interpose ahead of us, as the JDK's libjsig does, and would pass them back as the program's. */
void chain_use_sigaction(__typeof__(sigaction) *next);

/* The action that is really in force. Signal-safe. */
int chain_sigaction(int signal, const struct sigaction *action_or_null, struct sigaction *old_or_null);

/* Does nothing if we are in the chain already: a later handler may call ours, and two that call each
 * other never return. */
bool chain_install(struct chain *chain, int signal, const struct sigaction *action);

/* Puts the earlier handler back, unless a later one may rely on ours. */
void chain_remove(struct chain *chain, int signal);

/* Does what sigaction would for the application, but behind our handler. False if we have none in front for
 * this signal. Signal-safe. */
bool chain_exchange(int signal, const struct sigaction *action_or_null, struct sigaction *old_or_null);

/* Hands over a signal that is not ours. With no earlier handler, a fault ends the process as it would
 * have, and anything else is ignored. Signal-safe. */
void chain_forward(struct chain *chain, int signal, siginfo_t *info, void *context);

/* From now on, the default action for a fault, and for a signal that a process has sent, is left to
 * `handler`. */
void chain_set_default(void (*handler)(int, siginfo_t *, void *));

/* An exec keeps a signal ignored only if no handler is in front. The second is for an exec that has failed.
 * Signal-safe, and safe after vfork. */
void chain_before_exec(void);
void chain_after_exec(void);

/* What the agent in an attached JVM answers to one command. */
#pragma once
#include "cli/attach/link.h"
#include "cli/attach/reserve.h"

struct conversation {
    struct link link;
    char *reply;
    struct profile *profile; /* NULL until it has come, or the reserve has taken its place */
    uint64_t samples;
    struct reserve reserve;
    uint64_t asked_at, reserve_asked_at; /* for progress: the last time, and the last that brought a piece */
    uint64_t deadline; /* for the reply, and later for the last profile; 0 until one is waited for */
    int root;          /* of the target, opened while it lives, or -1 */
    bool ends_period;  /* `profile` is, or will be, that of a period and not the last */
    bool has_periods, wants_lines, awaits_progress;
    bool hides_kernel; /* names for addresses that the target made up would show it the kernel's layout */
    enum { FATE_LIVES, FATE_EXITS, FATE_DIED, FATE_CUT_OFF } fate;
};

/* Gives the command and waits for its reply. After success, call conversation_close. */
bool conversation_open(struct conversation *talk, pid_t pid, const char *library,
                       const struct options *options, struct error *error);
void conversation_close(struct conversation *talk);

/* Takes one message, which must have begun to arrive. */
bool conversation_receive(struct conversation *talk, struct error *error);

/* The same, but waits for it until interrupted, or a minute has passed. */
bool conversation_await(struct conversation *talk, struct error *error);

void conversation_ask_for_progress(struct conversation *talk);

/* Gives one command to the agent in an attached JVM, and receives its answers. */
#pragma once
#include "cli/attach/agent_connection.h"
#include "cli/attach/partial_profile.h"

struct agent_client {
    struct agent_connection connection;
    char *reply;
    struct profile *profile; /* NULL until it has come, or the partial profile has taken its place */
    uint64_t samples;
    struct partial_profile partial;
    uint64_t window;
    uint64_t asked_at, piece_asked_at; /* for progress: the last time, and the last that brought a piece */
    uint64_t deadline; /* for the reply, and later for the last profile; 0 until one is waited for */
    int root;          /* of the target, opened while it lives, or -1 */
    bool ends_period;  /* `profile` is, or will be, that of a period and not the last */
    bool has_periods, wants_lines, awaits_progress;
    bool hides_kernel; /* kernel names would let the target probe the kernel's layout */
    enum { TARGET_STATE_LIVES, TARGET_STATE_EXITS, TARGET_STATE_DIED, TARGET_STATE_CUT_OFF } target_state;
};

/* Gives the command and waits for its reply. After success, call agent_client_close. */
bool agent_client_open(struct agent_client *client, pid_t pid, const char *library,
                       const struct options *options, struct error *error);
void agent_client_close(struct agent_client *client);

/* Takes one message, which must have begun to arrive. */
bool agent_client_receive(struct agent_client *client, struct error *error);

/* Like agent_client_receive, but waits for the message until it is interrupted or a minute has passed. */
bool agent_client_await(struct agent_client *client, struct error *error);

void agent_client_ask_for_progress(struct agent_client *client);

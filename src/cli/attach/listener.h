/* The socket on which the CLI waits for the agent, wherever the target can reach it. */
#pragma once
#include "base/error.h"
#include "cli/attach/attach_context.h"

struct agent_listener {
    int listener;
    char name[48]; /* for channel_address */
};

/* Call agent_listener_close, whatever the result. */
bool agent_listener_open(struct agent_listener *listening, const struct attach_context *attach,
                         struct error *error);
void agent_listener_close(const struct agent_listener *listening, const struct attach_context *attach);

/* Makes a socket in the target's network namespace, since an abstract name is visible only there. Returns -1
 * if we may not enter it. */
int socket_beside(const struct process *process, int type);

/* `name` is for channel_address. */
bool listen_at(int fd, const char *name);

/* A random token. */
struct secret {
    char text[17];
};

bool secret_new(struct secret *secret, struct error *error);

/* The socket on which the CLI waits for the agent, wherever the target can reach it. */
#pragma once
#include "cli/attach/visit.h"

struct rendezvous {
    int listener;
    char name[48]; /* for channel_address */
};

/* Call rendezvous_close, whatever the result. */
bool rendezvous_open(struct rendezvous *rendezvous, const struct visit *visit, struct error *error);
void rendezvous_close(const struct rendezvous *rendezvous, const struct visit *visit);

/* An abstract name is seen only in the network namespace where its socket was made. -1 if we may not enter.
 */
int socket_beside(const struct process *process, int type);

/* `name` is for channel_address. */
bool listen_at(int fd, const char *name);

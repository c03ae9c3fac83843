/* Loads the agent into a JVM and gives it a command, over a channel that only the two of us can use. */
#pragma once
#include "cli/attach/courier.h"
#include "cli/attach/reception.h"
#include "options/options.h"

struct link {
    struct process process;
    int channel;
    int attach_socket;
    enum route route;
    struct reception reception; /* for all that comes over the channel */
};

/* `library` is NULL for the one beside this program. After success, call link_close. */
bool link_open(struct link *link, pid_t pid, const char *library, const struct options *options,
               struct error *error);
void link_close(struct link *link);

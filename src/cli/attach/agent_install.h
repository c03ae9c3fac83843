/* Finds a name by which a JVM can load the agent, and brings the agent in if there is none. A copy is deleted
 * once it is loaded. The loader still knows it by its name, which we can read from its mapping, so later
 * commands reach the same copy. */
#pragma once
#include "cli/attach/attach_context.h"

#include <limits.h>

enum route { ROUTE_LOADED, ROUTE_SEEN, ROUTE_MEMORY, ROUTE_COPY, ROUTE_TMPFS };

struct agent_install {
    char library[PATH_MAX]; /* as the user knows it */
    char name[PATH_MAX];    /* as the JVM is to ask for it */
    enum route route;

    /* What agent_install_end must remove */
    int memory, folder;
    char entry[48];
    struct tmpfs_mount tmpfs;
};

/* `given` is as for library_for_libc. Call agent_install_end, whatever the result. */
bool agent_install(struct agent_install *install, const struct attach_context *attach, const char *given,
                   struct error *error);
void agent_install_end(struct agent_install *install, const struct attach_context *attach);

/* Completes "The agent is ...". */
const char *route_description(enum route route);

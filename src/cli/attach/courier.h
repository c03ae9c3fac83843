/* Finds a name by which a JVM can load the agent, and brings the agent in if there is none. A copy is taken
 * away once it is loaded. The loader still knows it by its name, which its mapping gives away, so later
 * commands reach the same one. */
#pragma once
#include "cli/attach/visit.h"

#include <limits.h>

enum route { ROUTE_LOADED, ROUTE_SEEN, ROUTE_MEMORY, ROUTE_COPY, ROUTE_LOAN };

struct courier {
    char library[PATH_MAX]; /* as the user knows it */
    char name[PATH_MAX];    /* as the JVM is to ask for it */
    enum route route;

    /* What there is to take away */
    int memory, folder;
    char entry[48];
    struct loan loan;
};

/* `given` is as for library_for_libc. Call courier_leave, whatever the result. */
bool courier_deliver(struct courier *courier, const struct visit *visit, const char *given,
                     struct error *error);
void courier_leave(struct courier *courier, const struct visit *visit);

/* Completes "The agent is ...". */
const char *route_description(enum route route);

/* Source lines and inlined functions for a profile's native frames. */
#pragma once
#include "profile/profile.h"

#include <sys/types.h>

struct modules;

/* Where the profile's files are. Our own file system is searched too. */
struct lines_origin {
    pid_t pid;                     /* of the process, which may have ended; -1 if unknown */
    int root;                      /* its root folder, or -1 */
    const struct modules *modules; /* the foreign ones that the profile was made from here, or NULL */
};

/* The profile must be valid, and loses its addresses. A note says which files have no lines, and why. False
 * when memory runs out, and then the profile can only be freed. */
bool lines_add(struct profile *profile, const struct lines_origin *origin);

/* The facts that a profile records about its process. Profiles get shared, so secrets are left out. */
#pragma once
#include "base/secrets.h"

#include <sys/types.h>

/* A text is empty if it is not known. */
struct process_facts {
    char command[COMMAND_BYTES]; /* "..." marks where it was shortened */
    char host[65];
};

/* The pid may be PROC_SELF. */
void process_facts_read(struct process_facts *facts, pid_t pid);

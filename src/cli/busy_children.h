/* Detects a server whose first process leaves the work to children that it forked before the run. */
#pragma once
#include "base/proc.h"

struct watched_process {
    pid_t pid;
    uint64_t first, latest; /* readings of its CPU clock */
};

/* Zero-initialised watches nothing. */
struct busy_children {
    ARRAY(struct watched_process) processes; /* the parents come first */
    uint32_t parents;
    uint64_t next_reading;
};

/* Watches the descendants that these processes have now. */
void busy_children_watch(struct busy_children *watch, const pid_list *parents);

/* Call several times a second, since a clock ends with its process. */
void busy_children_read(struct busy_children *watch);

/* Whether the children have used more CPU time than their parents, and enough for some samples. */
bool busy_children_found(struct busy_children *watch);

void busy_children_clear(struct busy_children *watch);

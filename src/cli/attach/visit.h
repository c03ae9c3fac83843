/* One CLI's turn at a JVM, and its handles on that JVM's file system. */
#pragma once
#include "cli/attach/loan.h"

struct visit {
    const struct process *process;
    /* Opened with our own rights, since its user has none to /proc/PID/root if the JVM holds capabilities.
     * They also let us tidy up after it has gone. */
    int root, tmp, working;
    int lock;
    struct loan tmp_loan;
};

/* Waits until the JVM has started and it is our turn. Fills and borrows `process`. Call visit_end, whatever
 * the result. */
bool visit_begin(struct visit *visit, struct process *process, pid_t pid, struct error *error);
void visit_end(struct visit *visit);

/* Sees to it that the JVM can make files in its /tmp, until the visit ends. */
bool visit_make_tmp_writable(struct visit *visit, struct error *error);

/* Polls ever more slowly. False, with an empty error, once the JVM has had time enough. */
bool visit_pause(const struct visit *visit, uint64_t began, struct error *error);

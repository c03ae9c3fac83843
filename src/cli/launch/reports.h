/* Receives the profiles from the agents in a launched command's processes. Each agent connects whenever it
 * has something to send. */
#pragma once
#include "cli/attach/listener.h"
#include "cli/attach/partial_profile.h"
#include "cli/collect/merged_profile.h"

struct report {
    struct origin origin;
    uint64_t run;
    struct partial_profile pieces;
    struct profile *whole; /* takes the place of the pieces, unless another follows */
    bool ends_period;      /* the whole profile that comes next is the last of this run */
};

struct reports {
    uint64_t window; /* that each process keeps; 0 for all */
    int listener;
    struct secret name, password;
    ARRAY(struct report) open;
};

/* After success, call reports_close. */
bool reports_open(struct reports *reports, uint64_t window, struct error *error);
void reports_close(struct reports *reports);

/* Starts sampling a process from outside when its agent asks for that. */
struct outside_sampler {
    bool (*add)(struct outside_sampler *sampler, pid_t pid, bool from_exec, struct merged_profile *merged,
                struct error *error);
};

/* Serves the agents that are waiting. */
void reports_receive(struct reports *reports, struct merged_profile *merged,
                     struct outside_sampler *sampler_or_null);

/* Moves the reports of the processes that have ended to the merged profile. With `all`, it moves every
 * report. */
void reports_merge(struct reports *reports, struct merged_profile *merged, bool all);

/* Whether a process that still runs has sent less than its whole profile. */
bool reports_are_pending(const struct reports *reports);

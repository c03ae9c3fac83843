/* Lists the machine's busy and large processes, for --proc. It opens files. */
#pragma once
#include "source/recorder.h"

/* Zero it at first. */
struct process_lister {
    uint64_t due, last_pass;
    struct idmap cpu_ticks; /* by id and start, modulo 2^32 */
    bool is_full;
};

/* The first pass only notes what each has used so far. */
void processes_list(struct process_lister *lister, struct recording *recording, uint64_t interval);

/* One reading of one of the machine's processes, from /proc. Only JFR keeps these. */
#pragma once
#include <stdint.h>

/* Times are in nanoseconds, and sizes in bytes. */
struct process_sample {
    uint64_t time, start; /* `start` counts from the epoch */
    uint32_t name, command;
    uint32_t pid, parent, user, state; /* `state` is a letter */
    uint32_t threads, load;            /* `load` is in millionths of one core, since the last pass */
    uint64_t user_time, system_time;
    uint64_t size, resident, anonymous, of_files, shared;
    uint64_t minor_faults, major_faults, read, written;
};

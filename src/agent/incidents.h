/* Watches a run for the conditions of `dumpwhen`, and says when its window is to be saved. */
#pragma once
#include "base/dump_conditions.h"
#include "resolve/segment.h"

struct incidents {
    const struct dump_conditions *conditions; /* borrowed */
    uint64_t window, memory_limit, processors;
    uint64_t checked, next_file; /* by clock_now, like the other times */
    uint64_t load_since, cpu_then;
    uint64_t load_file_due; /* while a high load is waited out; else 0 */
    bool load_is_high, size_is_high;

    /* What has happened since the last file */
    struct incident {
        uint64_t worst; /* in the threshold's unit; 0 if nothing */
        uint64_t began; /* since the epoch */
        bool goes_on;
    } seen[CONDITION_COUNT];
};

/* It opens files. */
struct incidents incidents_new(const struct dump_conditions *conditions, uint64_t window);

/* Call after each upkeep. True if a file is due now, and `note` then says why. */
bool incidents_take_due(struct incidents *incidents, struct segment *segment, char *note, size_t note_size);

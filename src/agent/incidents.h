/* Watches a run for the conditions of `dumpwhen`, and says when its window is to be saved. */
#pragma once
#include "base/dump_conditions.h"
#include "base/log.h"
#include "resolve/segment.h"

enum { LOAD_MARKS = 16 };

/* Its times are by clock_now, as of the segment's latest upkeep. */
struct incidents {
    const struct dump_conditions *conditions; /* borrowed */
    uint64_t window, memory_limit, processors;
    uint64_t next_file, checked_ticks;
    struct process_clocks marks[LOAD_MARKS]; /* newest first, over more than a second */
    struct process_clocks saving_began;      /* until the next upkeep; else 0 */
    bool load_is_high, size_is_high, size_is_known;

    /* What has happened since the last file */
    struct incident {
        uint64_t worst; /* in the threshold's unit; 0 if nothing */
        uint64_t began; /* since the epoch */
        uint64_t due;   /* its file waits until then */
        bool goes_on;
    } seen[CONDITION_COUNT];
};

/* It opens files. What the segment has seen so far, before a `resume`, is no incident. */
struct incidents incidents_new(const struct dump_conditions *conditions, uint64_t window,
                               struct segment *segment);

/* Warns of each threshold that is more than the process can use. */
void incidents_warn(const struct incidents *incidents, const struct log *log);

/* Call after each upkeep. True if a file is due now, and `note` then says why. */
bool incidents_take_due(struct incidents *incidents, struct segment *segment, char *note, size_t note_size);

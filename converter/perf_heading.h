/* The first line of a sample in the output of perf script. -F can leave out any of its fields.
 *   java 1234/1240 [002] U 5071.204513:     250000 cpu-clock:pppH: ... */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct word {
    const char *at;
    size_t size;
};

/* What is missing is empty or 0. The texts are borrowed from the line. */
struct perf_heading {
    struct word command, event;
    const char *rest; /* after those; the frame, if the sample has no call chain */
    uint64_t time, period;
    uint32_t thread;
    bool has_time, has_period, has_id;
    bool is_record; /* of something else than a sample, such as a fork or a mapping */
};

/* True if it has a time, an event, or an id and an address. Otherwise it has been read as a command and its
 * ids, which is all that some headings have, but also what many other lines look like. */
bool perf_heading_parse(const char *line, struct perf_heading *heading);

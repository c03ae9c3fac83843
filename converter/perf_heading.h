/* The first line of a sample in the output of perf script. -F can leave out any of its fields.
 *   java 1234/1240 [002] U 5071.204513:     250000 cpu-clock:pppH: ... */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ADDRESS_WIDTH = 16 }; /* the columns to which perf pads an address */

struct word {
    const char *at;
    size_t size;
};

/* A missing field is empty or 0. The texts point into the line. */
struct perf_heading {
    struct word command, event;
    const char *rest; /* the rest of the line: the frame, if the sample has no call chain */
    uint64_t time, period;
    uint32_t thread;
    bool has_time, has_period, has_id;
    bool is_record; /* it is not a sample, but a record such as a fork or a mapping */
};

/* Returns true if the line has a time, an event, or an id and an address. Otherwise it is parsed as a command
 * and its ids. Some headings have no more than that, but many other lines look the same. */
bool perf_heading_parse(const char *line, struct perf_heading *heading);

/* The converter's command line. */
#pragma once
#include "base/event_types.h"
#include "converter/time_bound.h"
#include "options/options.h"

#include <stdio.h>

/* The JDK's jdk.CPUTimeSample, which has no row among the event types. */
#define EVENT_NAME_CPU_TIME "cpu-time"

/* Its strings are borrowed from argv. */
struct conversion {
    struct options options; /* only `report` is used; its patterns are regular expressions */
    pattern_list files;
    event_set events;     /* the chosen ones; EVENT_PERF stands for EVENT_NAME_CPU_TIME */
    bool cpu_unless_wall; /* --state runnable, which is how the JDK marks CPU samples */
    struct time_bound from, to;
    uint64_t skip, grain;
    double tail;
    double fail_above; /* negative if there is no limit */
    bool leak, by_process, diff, shares, classify, tree, help, version;
};

/* Call conversion_clear afterwards, also on failure. */
bool conversion_parse(struct conversion *conversion, int count, char *const *words, struct error *error);
void conversion_clear(struct conversion *conversion);

void conversion_write_usage(FILE *out);

static inline bool conversion_has_range(const struct conversion *conversion) {
    return conversion->from.kind || conversion->to.kind;
}

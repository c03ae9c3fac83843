/* Splits a period into parts that Pyroscope accepts under its default limits, which are far below those of
 * the OpenTelemetry Collector. Every selected sample is in exactly one part. A part has only one event,
 * because Pyroscope could accept some events of a request and refuse others, and a retry would then duplicate
 * the accepted ones. */
#pragma once
#include "base/log.h"
#include "cli/push/profile_type.h"

enum { SERVER_BYTES_PER_SECOND = 4 << 20 };

/* Set the first two members, and zero the rest. It can be used for one period after another. */
struct parts {
    const struct options *options;
    const struct log *log;

    struct profile view;
    uint32_t next_row, likely_rows;
    uint64_t free_time; /* no part has had this time, or a later one */
    bool has_cut_labels;
};

struct part {
    struct profile view; /* borrowed until parts_end */
    struct profile_type type;
    size_t size; /* an upper bound for what the server counts against its limits */
};

/* Changes the period, and borrows it. False when memory runs out. Call parts_end either way. */
bool parts_begin(struct parts *parts, struct profile *period);
void parts_end(struct parts *parts);

static inline bool parts_remain(const struct parts *parts) {
    return parts->next_row < parts->view.samples.count;
}

/* Call only while a part remains. */
struct part parts_take(struct parts *parts);

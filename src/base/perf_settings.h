/* The perf events that the user asked for, as plain values. src/perf reads them from text. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { MAX_PERF_EVENTS = 8, MAX_KEPT_REGISTERS = 8, PERF_TEXT_BYTES = 256, PERF_CONFIGS = 3 };

enum perf_kind {
    PERF_HARDWARE, /* and any other PMU that sysfs describes */
    PERF_CLOCK,
    PERF_FAULT,
    PERF_IN_KERNEL, /* the scheduler's events and tracepoints */
    PERF_BREAKPOINT,
    PERF_KPROBE,
    PERF_UPROBE,
};

/* What selects an event in perf_event_attr. A breakpoint has its address in config[1] and its length in
 * config[2]; a probe has its offset in config[2]. */
struct perf_code {
    uint32_t type;
    uint64_t config[PERF_CONFIGS];
};

struct perf_spec {
    char name[PERF_TEXT_BYTES];
    char symbol[PERF_TEXT_BYTES]; /* to which the address or offset is relative, or empty */
    char path[PERF_TEXT_BYTES];   /* of a uprobe's file, or empty */
    char lookup[PERF_TEXT_BYTES]; /* the name under which tracefs or libpfm4 gave the code, or empty */
    enum perf_kind kind;
    struct perf_code code;
    uint64_t period;
    double ratio_to_previous; /* of its period to that of the event before it, or 0 */
    uint8_t access;           /* of a breakpoint, in HW_BREAKPOINT_* bits */
    uint8_t precision;        /* precise_ip */
    uint8_t leader;           /* the index of its group's leader; its own if it is alone */
    bool most_precise;
    bool modes_given, exclude_user, exclude_kernel, exclude_hv;
    bool leader_samples; /* only the group's first event takes samples, and they carry the counts of all */
    bool is_bare_word;   /* taken for a function, since no event has that name */
};

/* Events that take no samples, and are only totalled over the whole run. */
enum tool_event { TOOL_DURATION, TOOL_USER_TIME, TOOL_SYSTEM_TIME, TOOL_EVENTS };

struct perf_settings {
    uint32_t count;
    struct perf_spec events[MAX_PERF_EVENTS];
    unsigned tools; /* a bit for each enum tool_event */
    uint32_t register_count;
    uint8_t registers[MAX_KEPT_REGISTERS]; /* rows of perf/registers.h */
};

static inline bool perf_takes_samples(const struct perf_settings *settings, uint32_t event) {
    const struct perf_spec *spec = &settings->events[event];
    return !spec->leader_samples || event == 0 || spec[-1].leader != spec->leader;
}

/* If a group's leader cannot take samples, we list it second, after the event that takes them, but the kernel
 * opens and counts it first. This maps an index from either order to the other. */
static inline uint32_t perf_kernel_order(const struct perf_settings *settings, uint32_t event) {
    if (settings->events[event].leader == event + 1)
        return event + 1;
    return event && settings->events[event - 1].leader == event ? event - 1 : event;
}

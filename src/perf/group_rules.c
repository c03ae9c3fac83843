/* The rules for groups on Intel's processors: top-down metrics must be led by slots, and counters can reload
 * each other. */
#include "perf/host.h"
#include "perf/names.h"
#include "perf/parser.h"

#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

enum { SLOTS = 0x400, FIRST_METRIC = 0x8000, LAST_METRIC = 0x8700 };

/* Elsewhere these codes mean something else, or nothing. */
static uint64_t topdown_code(const struct perf_spec *spec) {
    const uint64_t code = spec->code.config[0] & 0xffff;
    const bool may_be = spec->code.type == PERF_TYPE_RAW && !(code & 0xff) &&
                        access(pmu_path("%s/events/slots", host_core_pmu()).text, F_OK) == 0;
    return may_be ? code : 0;
}

static bool is_slots(const struct perf_spec *spec) {
    return topdown_code(spec) == SLOTS;
}

static bool is_metric(const struct perf_spec *spec) {
    const uint64_t code = topdown_code(spec);
    return code >= FIRST_METRIC && code <= LAST_METRIC;
}

static bool can_sample_for_metrics(const struct perf_spec *spec) {
    return !is_slots(spec) && !is_metric(spec);
}

static struct perf_spec *find(struct perf_spec *from, const struct perf_spec *end,
                              bool (*is_wanted)(const struct perf_spec *spec)) {
    while (from < end && !is_wanted(from))
        from++;
    return from < end ? from : NULL;
}

static void move_to_front(struct perf_spec *front, struct perf_spec *spec) {
    const struct perf_spec moved = *spec;
    memmove(front + 1, front, (size_t)(spec - front) * sizeof *spec);
    *front = moved;
}

/* The kernel takes a metric only in a group that slots leads, and then lets neither take samples. */
static bool put_slots_in_lead(const struct parser *parser, struct span text, struct perf_settings *settings,
                              uint32_t first) {
    struct perf_spec *const front = &settings->events[first], *end = &settings->events[settings->count];
    const struct perf_spec *metric = find(front, end, is_metric);
    if (metric && !(front->leader_samples && find(front, end, can_sample_for_metrics)))
        return refuse(parser, text, "%s cannot be sampled. Let another event sample for it: {cycles,%s}:S",
                      metric->name, metric->name);
    if (metric && !find(front, end, is_slots)) {
        if (settings->count == MAX_PERF_EVENTS)
            return refuse(parser, text, "A run has at most %d perf events, and this needs slots too",
                          MAX_PERF_EVENTS);
        settings->count++;
        *end = *metric;
        end->code.config[0] = SLOTS;
        strcpy(end->name, "slots");
        *end++->lookup = '\0';
    }
    struct perf_spec *slots = find(front, end, is_slots);
    if (slots)
        move_to_front(front, slots);
    if (metric)
        move_to_front(front, find(front, end, can_sample_for_metrics));
    for (struct perf_spec *spec = front; spec < end; spec++)
        spec->leader = (uint8_t)(first + (metric != NULL));
    return true;
}

static uint32_t pmu_of(const struct perf_spec *spec) {
    return perf_is_of_core(&spec->code) ? PERF_TYPE_RAW : spec->code.type;
}

/* A bit of acr_mask names a member whose overflow reloads this counter. So the earlier event overflows only
 * if it gets through its period before the later one does. */
static bool tie_to_previous(const struct parser *parser, struct span text, struct perf_spec *spec,
                            uint32_t position) {
    if (!position)
        return refuse(parser, text,
                      "ratio-to-prev needs an event before it in a group: {A,B/ratio-to-prev=R/}");
    struct perf_spec *previous = spec - 1;
    if (spec->leader_samples)
        return refuse(parser, text, "ratio-to-prev does not go with :S, since both events need a period");
    if (pmu_of(previous) != pmu_of(spec))
        return refuse(parser, text, "ratio-to-prev needs two events of one PMU, which %s and %s are not",
                      previous->name, spec->name);
    if (previous->code.config[2] || spec->code.config[2])
        return refuse(parser, text, "An event can have only one ratio-to-prev or acr_mask");
    previous->code.config[2] = UINT64_C(1) << position;
    spec->code.config[2] = UINT64_C(3) << (position - 1);
    return true;
}

bool arrange_group(const struct parser *parser, struct span text, struct perf_settings *settings,
                   uint32_t first) {
    if (!put_slots_in_lead(parser, text, settings, first))
        return false;
    for (uint32_t i = first; i < settings->count; i++)
        if (settings->events[i].ratio_to_previous > 0 &&
            !tie_to_previous(parser, text, &settings->events[i], i - first))
            return false;
    return true;
}

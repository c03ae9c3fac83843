#include "agent/incidents.h"

#include "base/cgroup.h"
#include "base/proc.h"
#include "base/writer.h"
#include "source/trace/unfinished.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { THOUSANDTHS = 1000 };

struct incidents incidents_new(const struct dump_conditions *conditions, uint64_t window) {
    struct incidents incidents = {conditions, window, .checked = clock_now()};
    struct sysinfo machine;
    if (conditions->thresholds[CONDITION_RSS].percent && sysinfo(&machine) == 0) {
        const uint64_t limit = cgroup_memory_limit(PROC_SELF), all = machine.totalram * machine.mem_unit;
        incidents.memory_limit = limit && limit < all ? limit : all;
    }
    cpu_set_t allowed;
    incidents.processors =
        (uint64_t)(sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                              : get_nprocs());
    return incidents;
}

static bool reaches(const struct incidents *incidents, enum condition condition, uint64_t value,
                    uint64_t capacity) {
    const struct threshold threshold = incidents->conditions->thresholds[condition];
    return threshold.percent ? capacity && value >= capacity * threshold.percent / 100
                             : threshold.amount && value >= threshold.amount;
}

static void see(struct incident *incident, uint64_t value, uint64_t age) {
    if (value > incident->worst)
        *incident = (struct incident){value, clock_read(CLOCK_REALTIME) - age, false};
}

/* A file of the first second would show little of a high load, so it waits for the end, or half a window. */
static void check_load(struct incidents *incidents, const struct segment *segment,
                       const struct gauge_reading *reading) {
    const uint64_t now = segment->latest.wall, passed = now - incidents->load_since;
    if (passed < SECOND)
        return;
    const uint64_t load = (segment->latest.cpu - incidents->cpu_then) / (passed / THOUSANDTHS),
                   all = incidents->processors * THOUSANDTHS,
                   quota = reading->known >> GAUGE_QUOTA & 1 ? reading->values[GAUGE_QUOTA] : all;
    const bool is_high =
        incidents->load_since && reaches(incidents, CONDITION_CPU, load, quota < all ? quota : all);
    struct incident *incident = &incidents->seen[CONDITION_CPU];
    if (is_high && !incidents->load_is_high && !incident->worst) {
        see(incident, load, passed);
        incidents->load_file_due = now - passed + incidents->window / 2;
    }
    if (is_high && incident->worst && load > incident->worst)
        incident->worst = load;
    if (!is_high)
        incidents->load_file_due = 0;
    incident->goes_on = incidents->load_is_high = is_high;
    incidents->load_since = now;
    incidents->cpu_then = segment->latest.cpu;
}

/* A size that wavers about its threshold is one incident. */
static void check_size(struct incidents *incidents, uint64_t size) {
    enum { MARGIN_IN = 20 };
    const bool is_high =
        reaches(incidents, CONDITION_RSS, size + (incidents->size_is_high ? size / MARGIN_IN : 0),
                incidents->memory_limit);
    if (is_high && !incidents->size_is_high)
        see(&incidents->seen[CONDITION_RSS], size, 0);
    incidents->size_is_high = is_high;
}

/* A call that never ends gets its file while its start is still in the window. */
static void check_lengths(struct incidents *incidents, struct segment *segment, uint64_t now) {
    if (reaches(incidents, CONDITION_PAUSE, segment->longest_pause, 0))
        see(&incidents->seen[CONDITION_PAUSE], segment->longest_pause, segment->longest_pause);
    if (reaches(incidents, CONDITION_CALL, segment->longest_call, 0))
        see(&incidents->seen[CONDITION_CALL], segment->longest_call, segment->longest_call);
    segment->longest_pause = segment->longest_call = 0;
    const uint64_t threshold = incidents->conditions->thresholds[CONDITION_CALL].amount,
                   age = threshold > incidents->window / 2 ? threshold : incidents->window / 2;
    struct incident *call = &incidents->seen[CONDITION_CALL];
    if (threshold && call->worst < age && unfinished_has_passed(age, now - incidents->checked)) {
        see(call, age, age);
        call->goes_on = true;
    }
    incidents->checked = now;
}

static void describe(const struct incident *incident, enum condition condition, struct writer *out) {
    const uint64_t worst = incident->worst;
    if (condition == CONDITION_CPU)
        writer_printf(out, "the process used up to %" PRIu64 ".%" PRIu64 " processors from",
                      (worst + 50) / 1000, (worst + 50) % 1000 / 100);
    else if (condition == CONDITION_RSS)
        writer_printf(out, "the resident size reached %" PRIu64 " MB at", worst >> 20);
    else
        writer_printf(out, "a %s %s %" PRIu64 " ms from", condition_name(condition),
                      incident->goes_on ? "was still running after" : "took", worst / MILLISECOND);
    struct tm local;
    char time[16] = "";
    if (localtime_r(&(time_t){(time_t)(incident->began / SECOND)}, &local))
        strftime(time, sizeof time, "%H:%M:%S", &local);
    writer_printf(out, " %s", time);
}

bool incidents_take_due(struct incidents *incidents, struct segment *segment, char *note, size_t note_size) {
    const struct segment *read =
        segment->recording->readings.count || !segment->earlier ? segment : segment->earlier;
    const uint32_t count = read->recording->readings.count;
    const struct gauge_reading reading =
        count ? read->recording->readings.items[count - 1] : (struct gauge_reading){0};
    const uint64_t now = clock_now();
    check_load(incidents, segment, &reading);
    if (reading.known >> GAUGE_RESIDENT & 1)
        check_size(incidents, reading.values[GAUGE_RESIDENT]);
    check_lengths(incidents, segment, now);
    bool is_due = false;
    for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
        is_due |= incidents->seen[condition].worst &&
                  (condition != CONDITION_CPU || now >= incidents->load_file_due);
    if (!is_due || now < incidents->next_file)
        return false;
    struct writer out = {0};
    const char *lead = "Saved because ";
    for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
        if (!incidents->seen[condition].worst)
            continue;
        writer_add_text(&out, lead);
        describe(&incidents->seen[condition], condition, &out);
        lead = ", and ";
        /* A load that is still waited out gets a file of its own too. */
        if (condition != CONDITION_CPU || now >= incidents->load_file_due)
            incidents->seen[condition] = (struct incident){0};
    }
    char *text = writer_take_text(&out);
    snprintf(note, note_size, "%s", text ? text : "");
    free(text);
    incidents->next_file = now + dump_gap(incidents->window);
    return true;
}

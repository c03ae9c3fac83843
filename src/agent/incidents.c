#include "agent/incidents.h"

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/local_time.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/writer.h"
#include "source/trace/unfinished.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { THOUSANDTHS = 1000 };

struct incidents incidents_new(const struct dump_conditions *conditions, uint64_t window,
                               struct segment *segment) {
    struct incidents incidents = {conditions, window, .marks = {segment->latest}};
    segment->longest_pause = segment->longest_call = 0;
    struct sysinfo machine;
    if (sysinfo(&machine) == 0) {
        const uint64_t limit = cgroup_memory_limit(PROC_SELF), all = machine.totalram * machine.mem_unit;
        incidents.memory_limit = limit && limit < all ? limit : all;
    }
    cpu_set_t allowed;
    incidents.processors =
        (uint64_t)(sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                              : get_nprocs());
    return incidents;
}

void incidents_warn(const struct incidents *incidents, const struct log *log) {
    const struct threshold *thresholds = incidents->conditions->thresholds;
    if (thresholds[CONDITION_CPU].amount > incidents->processors * THOUSANDTHS)
        log_line(log, LOG_WARN,
                 "The cpu of dumpwhen cannot be reached: it counts processors, and the process has %" PRIu64
                 ". A share is written as 80%%",
                 incidents->processors);
    if (incidents->memory_limit && thresholds[CONDITION_RSS].amount > incidents->memory_limit)
        log_line(log, LOG_WARN, "The rss of dumpwhen cannot be reached: the process may use %" PRIu64 " MB",
                 incidents->memory_limit >> 20);
}

static bool reaches(const struct incidents *incidents, enum condition condition, uint64_t value,
                    uint64_t capacity) {
    const struct threshold threshold = incidents->conditions->thresholds[condition];
    return threshold.percent ? capacity && value >= capacity * threshold.percent / 100
                             : threshold.amount && value >= threshold.amount;
}

/* A value that wavers about its threshold is one incident: it must fall by 5% to end that. */
static uint64_t with_margin(uint64_t value, bool was_high) {
    return value + (was_high ? value / 20 : 0);
}

static void see(struct incident *incident, uint64_t value, uint64_t age) {
    if (value > incident->worst)
        *incident = (struct incident){value, .began = clock_read(CLOCK_REALTIME) - age};
}

/* Otherwise the load of writing one file could be the reason for the next, for ever. */
static void leave_out_saving(struct incidents *incidents, struct process_clocks now) {
    const struct process_clocks began = incidents->saving_began;
    for (unsigned i = 0; began.wall && i < LOAD_MARKS && incidents->marks[i].wall; i++) {
        incidents->marks[i].wall += now.wall - began.wall;
        incidents->marks[i].cpu += now.cpu - began.cpu;
    }
    incidents->saving_began.wall = 0;
}

/* Gives the latest clocks that are at least a second old, or NULL. Whole seconds, laid end to end, would cut
 * a short spike in two. */
static const struct process_clocks *mark_a_second_ago(struct incidents *incidents,
                                                      struct process_clocks now) {
    struct process_clocks *marks = incidents->marks;
    if (now.wall - marks[0].wall >= SECOND / (LOAD_MARKS - 2)) {
        memmove(marks + 1, marks, (LOAD_MARKS - 1) * sizeof *marks);
        marks[0] = now;
    }
    for (unsigned i = 0; i < LOAD_MARKS && marks[i].wall; i++)
        if (now.wall - marks[i].wall >= SECOND)
            return &marks[i];
    return NULL;
}

/* A file of the first second would show little of a high load, so it waits for the end, or half a window. */
static void check_load(struct incidents *incidents, struct process_clocks now,
                       const struct gauge_reading *reading) {
    leave_out_saving(incidents, now);
    const struct process_clocks *then = mark_a_second_ago(incidents, now);
    if (!then)
        return;
    const uint64_t passed = now.wall - then->wall, load = (now.cpu - then->cpu) / (passed / THOUSANDTHS),
                   all = incidents->processors * THOUSANDTHS,
                   quota = reading->known >> GAUGE_QUOTA & 1 ? reading->values[GAUGE_QUOTA] : all;
    const bool is_high = reaches(incidents, CONDITION_CPU, with_margin(load, incidents->load_is_high),
                                 quota < all ? quota : all);
    struct incident *incident = &incidents->seen[CONDITION_CPU];
    if (is_high && !incidents->load_is_high && !incident->worst) {
        see(incident, load, passed);
        incident->due = then->wall + incidents->window / 2;
    }
    if (is_high && incident->worst && load > incident->worst)
        incident->worst = load;
    if (!is_high)
        incident->due = 0;
    incidents->load_is_high = is_high;
}

/* If the size is high from the start, the window is still empty, so the file waits for half of one. */
static void check_size(struct incidents *incidents, uint64_t size, uint64_t now) {
    const bool is_high = reaches(incidents, CONDITION_RSS, with_margin(size, incidents->size_is_high),
                                 incidents->memory_limit);
    if (is_high && !incidents->size_is_high)
        see(&incidents->seen[CONDITION_RSS], size, 0);
    if (is_high && !incidents->size_is_known)
        incidents->seen[CONDITION_RSS].due = now + incidents->window / 2;
    incidents->size_is_high = is_high;
    incidents->size_is_known = true;
}

/* A call that never ends gets its file while its start is still in the window. */
static void check_lengths(struct incidents *incidents, struct segment *segment) {
    struct incident *call = &incidents->seen[CONDITION_CALL];
    if (reaches(incidents, CONDITION_PAUSE, segment->longest_pause, 0))
        see(&incidents->seen[CONDITION_PAUSE], segment->longest_pause, segment->longest_pause);
    if (reaches(incidents, CONDITION_CALL, segment->longest_call, 0))
        see(call, segment->longest_call, segment->longest_call);
    segment->longest_pause = segment->longest_call = 0;
    const uint64_t threshold = incidents->conditions->thresholds[CONDITION_CALL].amount,
                   least = threshold > incidents->window / 2 ? threshold : incidents->window / 2,
                   age = threshold ? unfinished_passed(least, &incidents->checked_ticks) : 0;
    if (age > call->worst) {
        see(call, age, age);
        call->goes_on = true;
    }
}

static bool is_due(const struct incident *incident, uint64_t now) {
    return incident->worst && now >= incident->due;
}

static void describe(const struct incident *incident, enum condition condition, struct writer *out) {
    const uint64_t worst = incident->worst;
    if (condition == CONDITION_CPU)
        writer_printf(out, "the process used up to %" PRIu64 ".%" PRIu64 " processors from",
                      (worst + 50) / 1000, (worst + 50) % 1000 / 100);
    else if (condition == CONDITION_RSS)
        writer_printf(out, "the resident size reached %" PRIu64 " MB at", worst >> 20);
    else
        writer_printf(out, "a %s %s %s from", condition_name(condition),
                      incident->goes_on ? "was still running after" : "took", text_of_duration(worst).text);
    struct tm local;
    char time[16] = "";
    if (local_time((time_t)(incident->began / SECOND), &local))
        strftime(time, sizeof time, "%H:%M:%S", &local);
    writer_printf(out, " %s", time);
}

bool incidents_take_due(struct incidents *incidents, struct segment *segment, char *note, size_t note_size) {
    const struct segment *read =
        segment->recording->readings.count || !segment->earlier ? segment : segment->earlier;
    const uint32_t count = read->recording->readings.count;
    const struct gauge_reading reading =
        count ? read->recording->readings.items[count - 1] : (struct gauge_reading){0};
    const uint64_t now = segment->latest.wall;
    check_load(incidents, segment->latest, &reading);
    if (reading.known >> GAUGE_RESIDENT & 1)
        check_size(incidents, reading.values[GAUGE_RESIDENT], now);
    check_lengths(incidents, segment);
    bool any_is_due = false;
    for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
        any_is_due |= is_due(&incidents->seen[condition], now);
    if (!any_is_due || now < incidents->next_file)
        return false;
    struct writer out = {0};
    const char *lead = "Saved because ";
    for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
        if (!incidents->seen[condition].worst)
            continue;
        writer_add_text(&out, lead);
        describe(&incidents->seen[condition], condition, &out);
        lead = ", and ";
        /* One that still waits gets a file of its own too. */
        if (is_due(&incidents->seen[condition], now))
            incidents->seen[condition] = (struct incident){0};
    }
    char *text = writer_take_text(&out);
    snprintf(note, note_size, "%s", text ? text : "");
    free(text);
    incidents->saving_began = segment->latest;
    incidents->next_file = now + dump_gap(incidents->window);
    return true;
}

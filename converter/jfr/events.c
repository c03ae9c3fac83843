#include "converter/jfr/events.h"

#include "base/clock.h"
#include "base/text.h"
#include "converter/jfr/informational.h"
#include "format/jfr/schema.h"
#include "profile/calls.h"
#include "profile/frame_name.h"

#include <stdlib.h>

enum use {
    USE_NONE,
    USE_EXECUTION,
    USE_WALL,
    USE_WALL_SLEEPING, /* what some builds of async-profiler 3 write for threads that have not run */
    USE_COUNTER,       /* always after a detail, which names it */
    USE_NATIVE,
    USE_CPU_TIME,
    USE_IN_TLAB,
    USE_OUTSIDE_TLAB,
    USE_ALLOCATION_SAMPLE,
    USE_LIVE,
    USE_MONITOR,
    USE_PARK,
    USE_MALLOC,
    USE_TRACE,
    USE_NATIVE_LOCK,
    USE_SETTING,
    USE_FREE,
    USE_RUN,
    USE_NOTE,
    USE_SOURCE,
    USE_LABEL,
    USE_DETAIL,
    USE_DURATIONS,
    USE_INTERVAL,
    USE_SPAN,
    USE_SERIES_POINT,
    USE_FACT,
    USES
};

void events_begin_chunk(struct events *events, struct constants *constants, struct chunk_clock clock) {
    const char *const names[USES] = {NULL,
                                     jfr_type_name(JFR_EXECUTION_SAMPLE),
                                     jfr_type_name(JFR_WALL_SAMPLE),
                                     "profiler.WallClockSleeping",
                                     jfr_type_name(JFR_COUNTER_SAMPLE),
                                     "jdk.NativeMethodSample",
                                     "jdk.CPUTimeSample",
                                     jfr_type_name(JFR_ALLOCATION),
                                     jfr_type_name(JFR_ALLOCATION_OUTSIDE_TLAB),
                                     "jdk.ObjectAllocationSample",
                                     jfr_type_name(JFR_LIVE_OBJECT),
                                     jfr_type_name(JFR_MONITOR_ENTER),
                                     jfr_type_name(JFR_THREAD_PARK),
                                     jfr_type_name(JFR_MALLOC),
                                     jfr_type_name(JFR_METHOD_TRACE),
                                     jfr_type_name(JFR_NATIVE_LOCK),
                                     jfr_type_name(JFR_SETTING),
                                     jfr_type_name(JFR_FREE),
                                     jfr_type_name(JFR_RUN),
                                     jfr_type_name(JFR_NOTE),
                                     jfr_type_name(JFR_SOURCE),
                                     jfr_type_name(JFR_LABEL),
                                     jfr_type_name(JFR_DETAIL),
                                     jfr_type_name(JFR_DURATIONS),
                                     jfr_type_name(JFR_INTERVAL),
                                     jfr_type_name(JFR_SPAN),
                                     jfr_type_name(JFR_SERIES_POINT),
                                     jfr_type_name(JFR_FACT)};
    for (unsigned use = USE_NONE + 1; use < USES; use++) {
        struct chunk_type *type = type_named(constants->types, names[use]);
        if (type)
            type->use = use;
    }
    events->constants = constants;
    events->clock = clock;
    events->is_ours = type_named(constants->types, names[USE_SOURCE]) != NULL;
    events->has_seen_ours |= events->is_ours;
    if (!events->is_ours)
        informational_mark_types(constants->types, USES, events->has_seen_ours);
    events->source_count = events->label_count = 0;
    events->detail_left = 0;
    events->has_next_span = events->has_in_tlab = events->has_allocation_samples = false;
    /* async-profiler may state its settings only in its first chunk. Only the JDK has this type. */
    if (events->is_ours || type_named(constants->types, names[USE_NATIVE]))
        events->main_event_is_wall = false;
}

static const char *text(const struct events *events, const struct record *record, enum role role) {
    return profile_text(events->loader->merger.profile, constant_text(events->constants, record, role));
}

uint64_t chunk_nanoseconds(const struct chunk_clock *clock, uint64_t ticks) {
    const uint64_t rate = clock->ticks_per_second;
    if (ticks > INT64_MAX)
        return 0;
    return rate == SECOND
               ? ticks
               : ticks / rate * SECOND + (uint64_t)((double)(ticks % rate) / (double)rate * SECOND);
}

uint64_t chunk_time(const struct chunk_clock *clock, uint64_t ticks) {
    const uint64_t after = ticks - clock->start_ticks;
    return clock->start + chunk_nanoseconds(clock, after) - chunk_nanoseconds(clock, -after);
}

static uint32_t event_row(struct events *events, enum stream stream) {
    static const enum event_id ids[STREAMS] = {EVENT_CPU,   EVENT_WALL,      EVENT_CPU,  EVENT_CPU,
                                               EVENT_ALLOC, EVENT_LIVE,      EVENT_LOCK, EVENT_NATIVEMEM,
                                               EVENT_TRACE, EVENT_NATIVELOCK};
    const struct event_type *type = &event_types[ids[stream]];
    const char *name = stream == STREAM_NATIVE     ? "native"
                       : stream == STREAM_CPU_TIME ? EVENT_NAME_CPU_TIME
                                                   : type->name;
    if (events->rows_plus_one[stream])
        return events->rows_plus_one[stream] - 1;
    const uint64_t interval = events->is_ours ? 0 : events->intervals[stream];
    const uint32_t row =
        loader_event(events->loader, name,
                     (struct event){.unit = type->unit, .asked_interval = interval, .interval = interval});
    events->rows_plus_one[stream] = row + 1;
    return row;
}

static enum stream describe_state(const struct events *events, enum use use, const struct record *record,
                                  struct sample *sample) {
    const char *state =
        profile_text(events->loader->merger.profile, constant_state(events->constants, record));
    /* Before 3.0, async-profiler told the two clocks apart only by its settings. */
    if (use == USE_EXECUTION &&
        (events->constants->has_default_state ? strcmp(state, jfr_state_names[JFR_STATE_DEFAULT]) == 0
                                              : !events->main_event_is_wall))
        return STREAM_CPU;
    sample->count = use == USE_WALL ? record_number(record, ROLE_SAMPLES) : 1;
    sample->state = strcmp(state, jfr_state_names[JFR_STATE_SLEEPING]) == 0 ? STATE_OTHER : STATE_RUNNING;
    return STREAM_WALL;
}

/* Describes a sample from the standard fields alone. The value of a CPU or wall sample is left 0. */
static enum stream describe(const struct events *events, enum use use, const struct record *record,
                            struct sample *sample) {
    if (use == USE_EXECUTION || use == USE_WALL)
        return describe_state(events, use, record, sample);
    if (use == USE_WALL_SLEEPING) {
        sample->count = record_number(record, ROLE_SAMPLES);
        sample->state = STATE_OTHER;
        return STREAM_WALL;
    }
    if (use == USE_COUNTER)
        return STREAM_CPU;
    if (use == USE_NATIVE)
        return STREAM_NATIVE;
    if (use == USE_TRACE || use == USE_NATIVE_LOCK) {
        sample->value = chunk_nanoseconds(&events->clock, record_number(record, ROLE_DURATION));
        return use == USE_TRACE ? STREAM_TRACE : STREAM_NATIVE_LOCK;
    }
    if (use == USE_MALLOC) {
        sample->address = record_number(record, ROLE_ADDRESS);
        sample->value = record_number(record, ROLE_SIZE);
        return STREAM_MALLOC;
    }
    if (use == USE_LIVE && record_has(record, ROLE_ALLOCATION_TIME) &&
        events->loader->conversion->options.report.min_age)
        sample->time = chunk_time(&events->clock, record_number(record, ROLE_ALLOCATION_TIME));
    if (use == USE_CPU_TIME || use == USE_MONITOR || use == USE_PARK) {
        sample->value = chunk_nanoseconds(
            &events->clock, record_number(record, use == USE_CPU_TIME ? ROLE_PERIOD : ROLE_DURATION));
        sample->holder = constant_thread(events->constants, record, ROLE_HOLDER);
        return use == USE_CPU_TIME ? STREAM_CPU_TIME : STREAM_LOCK;
    }
    sample->value = record_number(record, record_number(record, ROLE_WEIGHT) ? ROLE_WEIGHT : ROLE_SIZE);
    sample->object_size = use == USE_IN_TLAB || !events->is_ours ? record_number(record, ROLE_SIZE) : 0;
    return use == USE_LIVE ? STREAM_LIVE : STREAM_ALLOC;
}

/* The first event after a detail gets the detail's whole count, so this returns false for the later ones. */
static bool apply_detail(struct events *events, enum use use, const struct record *record,
                         struct sample *sample) {
    const bool is_first = events->detail_left == events->detail.count;
    const uint64_t size = use == USE_LIVE && record_number(record, ROLE_SIZE) <
                                                 events->detail.value / events->detail.count
                              ? record_number(record, ROLE_SIZE)
                              : sample->object_size,
                   time = sample->time, address = sample->address;
    events->detail_left -= sample->count < events->detail_left ? sample->count : events->detail_left;
    *sample = events->detail;
    sample->time = events->detail.time ? time : 0;
    sample->address = address;
    sample->object_size = size;
    return is_first;
}

/* The JDK's stack ends below the traced method. Only our own files have the call as an interval too. */
static void complete_call(struct events *events, const struct record *record, struct sample *sample) {
    struct merger *merger = &events->loader->merger;
    const uint32_t method = constant_method(events->constants, record);
    if (method)
        sample->stack = merge_stack(merger, sample->stack, method);
    if (sample->value >= SHORTEST_CALL_INTERVAL)
        loader_add_interval(events->loader,
                            (struct interval){merge_text(merger, event_types[EVENT_TRACE].name),
                                              call_name(merger->profile, sample->stack), sample->thread,
                                              .stack = sample->stack, sample->time,
                                              .duration = sample->value});
}

/* The JDK's allocation samples cover all allocations, and so do its two events for TLABs together. The TLAB
 * events are exact, while the samples miss the bytes after the last sample. */
static bool repeats_allocation(const struct events *events, enum use use) {
    return events->has_in_tlab ? use == USE_ALLOCATION_SAMPLE
                               : use == USE_OUTSIDE_TLAB && events->has_allocation_samples;
}

/* A resume may have changed it. */
static uint64_t interval_in_chunk(const struct events *events, uint32_t event) {
    for (uint32_t i = 0; i < events->source_count; i++)
        if (events->sources[i] == event)
            return events->source_intervals[i];
    return events->loader->merger.profile->events.items[event].interval;
}

static void read_sample(struct events *events, enum use use, const struct record *record) {
    if (repeats_allocation(events, use))
        return;
    struct loader *loader = events->loader;
    struct merger *merger = &loader->merger;
    struct sample sample = {.time = chunk_time(&events->clock, record_number(record, ROLE_TIME)), .count = 1};
    const enum stream stream = describe(events, use, record, &sample);
    const uint32_t class_name = constant_class(events->constants, record, ROLE_CLASS);
    /* The JDK records every park, also that of an idle pool. */
    if (use == USE_PARK && !events->constants->has_default_state &&
        !class_is_lock(profile_text(merger->profile, class_name)))
        return;
    if (events->detail_left) {
        if (!apply_detail(events, use, record, &sample))
            return;
    } else {
        sample.event = event_row(events, stream);
        if (events->is_ours && stream <= STREAM_WALL && merger->profile->events.count)
            sample.value = sample.count * interval_in_chunk(events, sample.event);
        else if (!events->is_ours && stream <= STREAM_NATIVE)
            sample.value = sample.count * events->intervals[stream];
    }
    if (loader_needs(loader, sample.event)) {
        sample.thread = constant_thread(events->constants, record, ROLE_THREAD);
        sample.stack = constant_stack(events->constants, record);
        if (class_name) {
            const struct frame leaf = {.kind = use == USE_OUTSIDE_TLAB ? KIND_CLASS_OUTSIDE_TLAB : KIND_CLASS,
                                       .owner = class_name};
            sample.stack = merge_stack(merger, sample.stack, merge_frame(merger, leaf));
        }
        if (use == USE_TRACE && !events->is_ours)
            complete_call(events, record, &sample);
        if (!sample.stack)
            sample.stack = merge_stack(merger, 0, loader_marker(loader, NAME_NO_JAVA_FRAME));
    }
    loader_add(loader, sample);
}

/* The JDK's periods are such as "20 ms". */
static uint64_t period_of(const char *value) {
    static const struct {
        const char *unit;
        uint64_t length;
    } units[] = {{"ns", 1}, {"us", MICROSECOND}, {"ms", MILLISECOND}, {"s", SECOND}};
    char *unit;
    const uint64_t number = strtoull(value, &unit, 10);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit + strspn(unit, " "), units[i].unit) == 0)
            return number * units[i].length;
    return 0;
}

/* Reads one of async-profiler's settings, in which 0 stands for the default. */
static void set_interval(struct events *events, bool of_wall, uint64_t given) {
    uint64_t *interval = &events->intervals[of_wall ? STREAM_WALL : STREAM_CPU];
    if (given && given <= INT64_MAX)
        *interval = given;
    else if (!*interval)
        *interval = (of_wall ? 50 : 10) * MILLISECOND;
}

static void read_setting(struct events *events, const struct record *record) {
    const char *name = text(events, record, ROLE_NAME);
    const struct chunk_type *about = type_with_id(events->constants->types, record_number(record, ROLE_ID));
    const bool is_of_recording = about && strcmp(about->name, "jdk.ActiveRecording") == 0;
    if (strcmp(name, "pid") == 0 && (events->is_ours || is_of_recording))
        events->constants->loader->merger.profile->pid =
            (uint32_t)strtoul(text(events, record, ROLE_VALUE), NULL, 10);
    if (events->is_ours || !*name || !list_has_word("period event interval wall", name))
        return;
    const char *value = text(events, record, ROLE_VALUE);
    /* Any event can have a setting of one of these names. */
    const bool is_of_samples = about && (about->use == USE_EXECUTION || about->use == USE_NATIVE);
    if (strcmp(name, "period") == 0 && is_of_samples && period_of(value)) {
        events->intervals[about->use == USE_NATIVE ? STREAM_NATIVE : STREAM_CPU] = period_of(value);
    } else if (strcmp(name, "event") == 0 && is_of_recording) {
        events->main_event_is_wall = strcmp(value, "wall") == 0;
        events->counts_no_time = *value && !list_has_word("cpu cpu-clock ctimer itimer wall", value);
    } else if (list_has_word("interval wall", name) && is_of_samples) {
        set_interval(events, strcmp(name, "wall") == 0 || events->main_event_is_wall,
                     strtoull(value, NULL, 10));
    }
}

static void read_source(struct events *events, const struct record *record) {
    const char *unit = text(events, record, ROLE_UNIT);
    const struct event event = {.engine = constant_text(events->constants, record, ROLE_ENGINE),
                                .unit = strcmp(unit, "ns") == 0      ? UNIT_NANOSECONDS
                                        : strcmp(unit, "bytes") == 0 ? UNIT_BYTES
                                                                     : UNIT_EVENTS,
                                .asked_interval = record_number(record, ROLE_ASKED_INTERVAL),
                                .interval = record_number(record, ROLE_INTERVAL),
                                .lost = record_number(record, ROLE_LOST)};
    const uint32_t row = loader_event(events->loader, text(events, record, ROLE_NAME), event);
    if (events->source_count == MAX_EVENT_KINDS)
        return;
    events->source_intervals[events->source_count] = event.interval;
    events->sources[events->source_count++] = row;
}

/* Takes the labels that were read since the last event that has labels. */
static uint32_t take_labels(struct events *events) {
    uint32_t last = 0;
    while (events->label_count) {
        struct label label = events->labels[--events->label_count];
        label.previous = last;
        last = merge_label(&events->loader->merger, label);
    }
    return last;
}

static void read_interval_point_or_fact(struct events *events, enum use use, const struct record *record) {
    struct constants *constants = events->constants;
    struct merger *merger = &events->loader->merger;
    const uint32_t labels = take_labels(events), name = constant_text(constants, record, ROLE_NAME),
                   thread = constant_thread(constants, record, ROLE_THREAD);
    const uint64_t time = chunk_time(&events->clock, record_number(record, ROLE_TIME));
    const uint32_t kind = use == USE_SPAN ? merge_text(merger, event_types[EVENT_SPAN].name)
                                          : constant_text(constants, record, ROLE_KIND);
    if (use == USE_FACT)
        merge_fact(merger, (struct fact){labels, name, constant_text(constants, record, ROLE_VALUE)});
    else if (use == USE_SERIES_POINT)
        PROFILE_ADD(merger->profile, series,
                    (struct series_point){name, constant_text(constants, record, ROLE_UNIT), thread, labels,
                                          time, record_number(record, ROLE_VALUE)});
    else if (use == USE_INTERVAL || !events->has_next_span)
        loader_add_interval(
            events->loader,
            (struct interval){kind, name, thread, constant_thread(constants, record, ROLE_HOLDER), labels,
                              constant_stack(constants, record), time,
                              chunk_nanoseconds(&events->clock, record_number(record, ROLE_DURATION)),
                              record_number(record, ROLE_CPU_TIME)});
    events->has_next_span =
        use == USE_INTERVAL && event_named(profile_text(merger->profile, kind)) == EVENT_SPAN;
}

static bool read_durations(struct events *events, const struct record *record) {
    const uint32_t kind = constant_text(events->constants, record, ROLE_KIND);
    const struct duration_count row = {kind, constant_text(events->constants, record, ROLE_NAME),
                                       record_number(record, ROLE_OUTCOME), record_number(record, ROLE_VALUE),
                                       record_number(record, ROLE_SAMPLES)};
    if (row.outcome < OUTCOME_COUNT)
        loader_add_durations(events->loader, row);
    return row.outcome < OUTCOME_COUNT;
}

static bool read_detail(struct events *events, const struct record *record) {
    if (record_number(record, ROLE_SOURCE) >= events->source_count)
        return false;
    events->detail = (struct sample){.event = events->sources[record_number(record, ROLE_SOURCE)],
                                     .state = state_named(text(events, record, ROLE_STATE)),
                                     .time = record_number(record, ROLE_TIMED),
                                     .count = record_number(record, ROLE_SAMPLES),
                                     .value = record_number(record, ROLE_WEIGHT)};
    events->detail.holder = constant_thread(events->constants, record, ROLE_HOLDER);
    events->detail_left = events->detail.count;
    events->detail.labels = take_labels(events);
    return true;
}

static void keep_notes(struct events *events) {
    struct merger *merger = &events->loader->merger;
    for (uint32_t i = 0; i < events->notes.count; i++)
        merge_note(merger, profile_text(merger->profile, events->notes.items[i]));
    events->notes.count = 0;
}

bool events_survey(struct events *events, struct cursor event) {
    const uint64_t id = jfr_number(&event);
    const struct chunk_type *type = id > JFR_CHECKPOINT ? type_with_id(events->constants->types, id) : NULL;
    const unsigned use = type ? type->use : USE_NONE;
    events->has_in_tlab |= use == USE_IN_TLAB;
    events->has_allocation_samples |= use == USE_ALLOCATION_SAMPLE;
    if (use == USE_SETTING) {
        struct record record;
        value_read(events->constants->types, type, &event, &record);
        if (!event.failed)
            read_setting(events, &record);
    }
    return !event.failed;
}

bool events_read(struct events *events, struct cursor event) {
    struct constants *constants = events->constants;
    struct merger *merger = &events->loader->merger;
    const uint64_t id = jfr_number(&event);
    const struct chunk_type *type = id > JFR_CHECKPOINT ? type_with_id(constants->types, id) : NULL;
    if (!type || !type->use)
        return !event.failed;
    struct record record;
    value_read(constants->types, type, &event, &record);
    if (event.failed)
        return false;
    if (type->use >= USES) {
        informational_read(events, type->use - USES, &record);
    } else if (type->use < USE_SETTING) {
        read_sample(events, type->use, &record);
    } else if (type->use == USE_SETTING) {
        if (events->is_ours)
            read_setting(events, &record);
    } else if (type->use == USE_FREE) {
        loader_add_free(events->loader,
                        (struct block_free){record_number(&record, ROLE_ADDRESS),
                                            chunk_time(&events->clock, record_number(&record, ROLE_TIME))});
    } else if (type->use == USE_RUN) {
        if (!events->is_unfinished)
            keep_notes(events);
        events->has_new_notes = true;
        events->stopped = saturated_sum(events->stopped, record_number(&record, ROLE_STOPPED_TIME));
        events->is_unfinished = !record_number(&record, ROLE_FINISHED);
        events->is_newer |= record_number(&record, ROLE_VERSION) > JFR_SONDE_VERSION;
        merger->profile->times.cpu =
            saturated_sum(merger->profile->times.cpu, record_number(&record, ROLE_CPU_TIME));
    } else if (type->use == USE_NOTE) {
        events->notes.count = events->has_new_notes ? 0 : events->notes.count;
        events->has_new_notes = false;
        merger->profile->out_of_memory |=
            !ARRAY_PUSH(&events->notes, constant_text(constants, &record, ROLE_TEXT));
    } else if (type->use == USE_SOURCE) {
        read_source(events, &record);
    } else if (type->use == USE_DETAIL) {
        return read_detail(events, &record);
    } else if (type->use == USE_DURATIONS) {
        return read_durations(events, &record);
    } else if (type->use >= USE_INTERVAL) {
        read_interval_point_or_fact(events, type->use, &record);
    } else if (events->label_count < MAX_LABELS) {
        const uint32_t key = constant_text(constants, &record, ROLE_NAME);
        events->labels[events->label_count++] =
            (struct label){0, key, constant_text(constants, &record, ROLE_VALUE)};
    }
    return true;
}

void events_finish(struct events *events) {
    keep_notes(events);
    struct profile *profile = events->loader->merger.profile;
    for (enum stream stream = STREAM_CPU; stream <= STREAM_NATIVE && !profile->out_of_memory; stream++) {
        const uint32_t row = events->rows_plus_one[stream] - 1;
        if (!events->rows_plus_one[stream])
            continue;
        struct event *event = &profile->events.items[row];
        if (!event->interval)
            event->interval = event->asked_interval = events->intervals[stream];
        if (!event->interval || (stream == STREAM_CPU && events->counts_no_time))
            event->unit = UNIT_EVENTS;
        for (struct sample *sample = profile->samples.items;
             sample && sample < profile->samples.items + profile->samples.count; sample++)
            if (sample->event == row && !sample->value)
                sample->value = sample->count * (event->interval ? event->interval : 1);
    }
}

#include "format/jfr/events.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/version.h"
#include "format/jfr/informational.h"
#include "profile/calls.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void add_pair(struct jfr_chunk *chunk, enum jfr_type type, uint64_t time, uint32_t key,
                     uint32_t value) {
    const size_t start = begin_event(chunk, type, time);
    add_text(chunk, profile_text(chunk->profile, key));
    add_text(chunk, profile_text(chunk->profile, value));
    jfr_end_event(&chunk->out, start);
}

/* Labels are written before the event that has them, the last label first. */
static void add_labels(struct jfr_chunk *chunk, uint32_t last, uint64_t time) {
    const struct label *labels = chunk->profile->labels.items;
    for (uint32_t label = last; label; label = labels[label].previous)
        add_pair(chunk, JFR_LABEL, time, labels[label].key, labels[label].value);
}

static uint32_t thread_key_if_any(struct jfr_chunk *chunk, uint32_t thread) {
    return thread ? jfr_thread_key(&chunk->pools, thread) : 0;
}

static void add_setting(struct jfr_chunk *chunk, enum jfr_type about, const char *name, const char *value) {
    const size_t start = begin_event(chunk, JFR_SETTING, chunk->start);
    ADD_NUMBERS(chunk, about + chunk->id_offset);
    add_text(chunk, name);
    add_text(chunk, value);
    jfr_end_event(&chunk->out, start);
}

static void add_interval_setting(struct jfr_chunk *chunk, enum jfr_type about, const char *name,
                                 uint32_t event) {
    char value[24];
    snprintf(value, sizeof value, "%" PRIu64, chunk->profile->events.items[event].interval);
    add_setting(chunk, about, name, value);
}

static bool is_counter(const struct profile *profile, uint32_t event) {
    const enum event_id id = profile_event_id(profile, event);
    return id == EVENT_CALLS ||
           (starts_with(profile_text(profile, profile->events.items[event].engine), "perf_events") &&
            id != EVENT_CPU);
}

/* Other readers add up all execution samples. So of the CPU and the perf events, only this one is written as
 * execution samples. */
static uint32_t main_event_of(const struct profile *profile) {
    uint32_t chosen = 0;
    for (uint32_t i = profile->events.count; i-- > 0;) {
        if (profile_event_id(profile, i) == EVENT_CPU)
            return i;
        chosen = is_counter(profile, i) ? i : chosen;
    }
    return chosen;
}

/* Writes the settings that other readers look for. */
static void add_settings(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    const uint32_t main_event = main_event_of(profile);
    add_setting(chunk, JFR_SETTING, "version", INTERFACE_VERSION);
    char pid[16];
    snprintf(pid, sizeof pid, "%" PRIu32, profile->pid);
    if (profile->pid)
        add_setting(chunk, JFR_SETTING, "pid", pid);
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const struct event_type *type = &event_types[profile_event_id(profile, i)];
        const enum jfr_type about = jfr_type_named(type->jfr_type);
        if (about != JFR_EXECUTION_SAMPLE && about != JFR_COUNTER_SAMPLE && !type->is_snapshot)
            add_interval_setting(chunk, about == JFR_WALL_SAMPLE ? JFR_EXECUTION_SAMPLE : about, type->name,
                                 i);
    }
    add_setting(chunk, JFR_SETTING, "event", profile_text(profile, profile->events.items[main_event].name));
    add_interval_setting(chunk, JFR_EXECUTION_SAMPLE, "interval", main_event);
}

static void add_source(struct jfr_chunk *chunk, uint32_t row, uint64_t lost) {
    const struct event *event = &chunk->profile->events.items[row];
    const size_t start = begin_event(chunk, JFR_SOURCE, chunk->start);
    add_text(chunk, profile_text(chunk->profile, event->name));
    add_text(chunk, profile_text(chunk->profile, event->engine));
    add_text(chunk, unit_name(chunk->profile, row));
    ADD_NUMBERS(chunk, event->asked_interval, event->interval, lost);
    jfr_end_event(&chunk->out, start);
}

void jfr_begin_chunk(struct jfr_chunk *chunk, const struct report_settings *settings, uint64_t file_size) {
    /* Every entry of a pool takes at least this many bytes, so a chunk's keys end before the next one's
     * begin. They wrap around because some readers hold a key in 32 bits. */
    enum { BYTES_PER_KEY = 3, KEYS = 1 << 30 };
    static const uint8_t blank_header[JFR_HEADER_SIZE];
    chunk->tick_origin = settings->tick_origin;
    chunk->wall_as_execution = settings->unbatched;
    chunk->omissions = settings->jfr_omissions | (chunk->profile->jdk_recording.count ? JFR_NO_PAUSES : 0);
    /* `jfr summary` identifies event types by id alone, across all chunks. So our ids must differ from the
     * JDK's. */
    chunk->id_offset = chunk->omissions & JFR_NO_PAUSES ? 1 << 20 : 0;
    chunk->pools = (struct jfr_pools){.profile = chunk->profile,
                                      .cpp_parameters = settings->style.signatures,
                                      .first_key = 1 + (uint32_t)(file_size / BYTES_PER_KEY % KEYS)};
    bytes_add(&chunk->out, blank_header, sizeof blank_header);
    jfr_add_metadata(&chunk->out, chunk->start - chunk->tick_origin, chunk->id_offset);
    jfr_add_active_recording(chunk);
    add_settings(chunk);
    for (uint32_t i = 0; i < chunk->profile->events.count; i++)
        add_source(chunk, i, 0);
}

/* Some facts become known only after the first piece of a profile. */
static void add_facts_if_new(struct jfr_chunk *chunk) {
    const uint32_t before = chunk->facts;
    chunk->facts = chunk->profile->facts.count;
    for (uint32_t i = 0; i < chunk->facts && chunk->facts > before; i++) {
        const struct fact *fact = &chunk->profile->facts.items[i];
        add_labels(chunk, fact->labels, chunk->start);
        add_pair(chunk, JFR_FACT, chunk->start, fact->key, fact->value);
    }
}

void jfr_add_run(struct jfr_chunk *chunk, bool is_finished) {
    const struct profile *profile = chunk->profile;
    size_t start = begin_event(chunk, JFR_RUN, chunk->start);
    ADD_NUMBERS(chunk, JFR_SONDE_VERSION, profile->times.cpu, is_finished, profile->times.stopped);
    jfr_end_event(&chunk->out, start);
    for (uint32_t i = 0; i < profile->notes.count; i++) {
        start = begin_event(chunk, JFR_NOTE, chunk->start);
        add_text(chunk, profile_text(profile, profile->notes.items[i]));
        jfr_end_event(&chunk->out, start);
    }
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].lost)
            add_source(chunk, i, profile->events.items[i].lost);
}

/* The fields of the standard event for one sample. */
struct standard_fields {
    enum jfr_type type;
    uint64_t time, address;
    uint32_t thread, stack, class, method, holder; /* keys */
    enum jfr_state state;
};

/* The model does not say how a thread waited, but only these classes park. */
static bool parks(const char *class_name) {
    return starts_with(class_name, "java/util/concurrent/") && ends_with(class_name, "Sync");
}

static enum jfr_type type_of_event(const struct profile *profile, uint32_t event) {
    const enum event_id id = profile_event_id(profile, event);
    return id < EVENT_PERF && id != EVENT_CALLS ? jfr_type_named(event_types[id].jfr_type)
           : is_counter(profile, event) && event != main_event_of(profile) ? JFR_COUNTER_SAMPLE
                                                                           : JFR_EXECUTION_SAMPLE;
}

/* Some of our events map to one of two JFR types. */
static enum jfr_type choose_type(const struct jfr_chunk *chunk, enum jfr_type usual,
                                 const struct frame *leaf) {
    if (usual == JFR_WALL_SAMPLE && chunk->wall_as_execution)
        return JFR_EXECUTION_SAMPLE;
    if (usual == JFR_MONITOR_ENTER && parks(profile_text(chunk->profile, leaf->owner)))
        return JFR_THREAD_PARK;
    return usual == JFR_ALLOCATION && leaf->kind == KIND_CLASS_OUTSIDE_TLAB ? JFR_ALLOCATION_OUTSIDE_TLAB
                                                                            : usual;
}

/* The string of record-cpu's label, or 0. */
static uint32_t processor_of(const struct profile *profile, uint32_t labels) {
    for (; labels; labels = profile->labels.items[labels].previous) {
        const struct label *label = &profile->labels.items[labels];
        if (starts_with(profile_text(profile, label->value), JFR_PROCESSOR_PREFIX) &&
            strcmp(profile_text(profile, label->key), "cpu") == 0)
            return label->value;
    }
    return 0;
}

static struct standard_fields standard_fields_of(struct jfr_chunk *chunk, const struct sample *sample,
                                                 enum jfr_type usual) {
    const struct profile *profile = chunk->profile;
    const struct stack *top = &profile->stacks.items[sample->stack];
    const struct frame *leaf = &profile->frames.items[top->frame];
    struct standard_fields standard = {.type = choose_type(chunk, usual, leaf),
                                       .time = sample->time ? sample->time : chunk->start,
                                       .address = sample->address,
                                       .thread = jfr_thread_key(&chunk->pools, sample->thread),
                                       .holder = thread_key_if_any(chunk, sample->holder)};
    const bool wants_class = standard.type >= JFR_ALLOCATION && standard.type < JFR_MALLOC,
               has_class = wants_class && kind_is_class(leaf->kind);
    standard.stack = jfr_stack_key_on(&chunk->pools, has_class ? top->caller : sample->stack,
                                      processor_of(profile, sample->labels));
    standard.class = wants_class ? jfr_class_key(&chunk->pools, has_class ? leaf->owner : 0) : 0;
    if (usual == JFR_METHOD_TRACE)
        standard.method = jfr_method_key(&chunk->pools, call_outcome(profile, sample->stack)
                                                            ? profile->stacks.items[top->caller].frame
                                                            : top->frame);
    if (usual == JFR_WALL_SAMPLE)
        standard.state = sample->state == STATE_RUNNING ? JFR_STATE_RUNNABLE : JFR_STATE_SLEEPING;
    return standard;
}

/* Whether the standard events alone would be read back as something else. */
static bool needs_detail(const struct jfr_chunk *chunk, const struct sample *sample,
                         const struct standard_fields *standard) {
    const struct profile *profile = chunk->profile;
    if (!sample->time || sample->labels || standard->type == JFR_COUNTER_SAMPLE ||
        (sample->holder && standard->type != JFR_MONITOR_ENTER) ||
        sample->state != (standard->state == JFR_STATE_DEFAULT    ? STATE_NONE
                          : standard->state == JFR_STATE_RUNNABLE ? STATE_RUNNING
                                                                  : STATE_OTHER))
        return true;
    if (standard->type == JFR_EXECUTION_SAMPLE || standard->type == JFR_WALL_SAMPLE)
        return sample->value != sample->count * profile->events.items[sample->event].interval ||
               (standard->state == JFR_STATE_DEFAULT &&
                profile_event_id(profile, sample->event) != EVENT_CPU);
    if (standard->type == JFR_METHOD_TRACE) /* so that an average is not taken for a call */
        return sample->count > 1;
    return standard->type == JFR_LIVE_OBJECT ? sample->object_size != 0 : sample->value < sample->count;
}

/* A detail event describes the samples that follow it with the same time. */
static void add_detail(struct jfr_chunk *chunk, const struct sample *sample,
                       const struct standard_fields *standard) {
    add_labels(chunk, sample->labels, standard->time);
    const size_t start = begin_event(chunk, JFR_DETAIL, standard->time);
    ADD_NUMBERS(chunk, sample->event, sample->count, sample->value, sample->time != 0);
    add_text(chunk, state_name(sample->state));
    ADD_NUMBERS(chunk, standard->holder);
    jfr_end_event(&chunk->out, start);
}

static void add_event(struct jfr_chunk *chunk, const struct standard_fields *standard, uint64_t count,
                      uint64_t weight, uint64_t object_size) {
    const size_t start = begin_event(chunk, standard->type, standard->time);
    if (standard->type == JFR_MONITOR_ENTER || standard->type == JFR_THREAD_PARK ||
        standard->type == JFR_METHOD_TRACE || standard->type == JFR_NATIVE_LOCK)
        ADD_NUMBERS(chunk, weight);
    ADD_NUMBERS(chunk, standard->thread, standard->stack,
                standard->type == JFR_MALLOC         ? standard->address
                : standard->type == JFR_METHOD_TRACE ? standard->method
                : standard->type >= JFR_ALLOCATION   ? standard->class
                                                     : standard->state);
    if (standard->type == JFR_WALL_SAMPLE)
        ADD_NUMBERS(chunk, count, 0);
    else if (standard->type == JFR_ALLOCATION)
        ADD_NUMBERS(chunk, object_size, weight);
    else if (standard->type == JFR_ALLOCATION_OUTSIDE_TLAB || standard->type == JFR_MALLOC)
        ADD_NUMBERS(chunk, weight);
    else if (standard->type == JFR_LIVE_OBJECT)
        ADD_NUMBERS(chunk, object_size ? object_size : weight, standard->time - chunk->tick_origin);
    else if (standard->type == JFR_MONITOR_ENTER)
        ADD_NUMBERS(chunk, standard->holder, 0);
    else if (standard->type == JFR_THREAD_PARK)
        ADD_NUMBERS(chunk, 0, 0, 0);
    jfr_end_event(&chunk->out, start);
    if (standard->type != JFR_ALLOCATION && standard->type != JFR_ALLOCATION_OUTSIDE_TLAB)
        return;
    const size_t again = begin_event(chunk, JFR_ALLOCATION_FOR_VIEWS, standard->time);
    ADD_NUMBERS(chunk, standard->thread, standard->stack, standard->class, weight);
    jfr_end_event(&chunk->out, again);
}

/* Only a wall-clock event can stand for several samples. The weights of the others add up to the value. */
static void add_sample(struct jfr_chunk *chunk, const struct sample *sample, enum jfr_type usual) {
    const struct standard_fields standard = standard_fields_of(chunk, sample, usual);
    if (needs_detail(chunk, sample, &standard))
        add_detail(chunk, sample, &standard);
    const uint64_t most = standard.type == JFR_WALL_SAMPLE ? INT32_MAX : 1;
    for (uint64_t left = sample->count, count; left && !chunk->out.out_of_memory; left -= count) {
        count = left < most ? left : most;
        add_event(chunk, &standard, count,
                  sample->value / sample->count + (left <= sample->value % sample->count),
                  sample->object_size);
    }
}

/* The data is written as a Latin-1 string, which can hold any bytes, because the jfr tool cannot print an
 * array. */
static void add_user_events(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    for (uint32_t i = 0, at = 0; i < profile->user_events.count; i++) {
        const struct user_event *event = &profile->user_events.items[i];
        const size_t start = begin_event(chunk, JFR_USER_EVENT, event->time);
        ADD_NUMBERS(chunk, jfr_thread_key(&chunk->pools, event->thread),
                    jfr_user_type_key(&chunk->pools, event->name), JFR_LATIN1, event->size);
        if (event->size)
            bytes_add(&chunk->out, &profile->user_bytes.items[at], event->size);
        at += (uint32_t)event->size;
        jfr_end_event(&chunk->out, start);
    }
}

static void add_whole_interval(struct jfr_chunk *chunk, const struct interval *interval) {
    const size_t start = begin_event(chunk, JFR_INTERVAL, interval->start);
    ADD_NUMBERS(chunk, interval->duration, thread_key_if_any(chunk, interval->thread),
                interval->stack ? jfr_stack_key(&chunk->pools, interval->stack) : 0,
                thread_key_if_any(chunk, interval->holder));
    ADD_NUMBERS(chunk, jfr_string_key(&chunk->pools, interval->kind));
    ADD_NUMBERS(chunk, jfr_string_key(&chunk->pools, interval->name), interval->cpu);
    jfr_end_event(&chunk->out, start);
}

/* A span is written as async-profiler's event. If that lacks fields for some of the data, a sonde.Interval
 * comes just before it. */
static void add_intervals(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    for (uint32_t i = 0; i < profile->intervals.count; i++) {
        const struct interval *interval = &profile->intervals.items[i];
        const bool is_span = event_named(profile_text(profile, interval->kind)) == EVENT_SPAN;
        add_labels(chunk, interval->labels, interval->start);
        if (!is_span || interval->stack || interval->cpu || interval->holder)
            add_whole_interval(chunk, interval);
        if (!is_span)
            continue;
        const size_t start = begin_event(chunk, JFR_SPAN, interval->start);
        ADD_NUMBERS(chunk, interval->duration, jfr_thread_key(&chunk->pools, interval->thread),
                    jfr_string_key(&chunk->pools, interval->name));
        jfr_end_event(&chunk->out, start);
    }
}

static void add_durations(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    for (uint32_t i = 0; i < profile->durations.count; i++) {
        const struct duration_count *row = &profile->durations.items[i];
        const size_t start = begin_event(chunk, JFR_DURATIONS, chunk->start);
        ADD_NUMBERS(chunk, jfr_string_key(&chunk->pools, row->kind));
        ADD_NUMBERS(chunk, jfr_string_key(&chunk->pools, row->name), row->outcome, row->duration, row->count);
        jfr_end_event(&chunk->out, start);
    }
}

static void add_frees(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    for (uint32_t i = 0; i < profile->frees.count; i++) {
        const size_t start = begin_event(chunk, JFR_FREE, profile->frees.items[i].time);
        ADD_NUMBERS(chunk, jfr_thread_key(&chunk->pools, 0), 0, profile->frees.items[i].address);
        jfr_end_event(&chunk->out, start);
    }
}

static void add_series(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    for (uint32_t i = 0; i < profile->series.count; i++) {
        const struct series_point *point = &profile->series.items[i];
        add_labels(chunk, point->labels, point->time);
        const size_t start = begin_event(chunk, JFR_SERIES_POINT, point->time);
        ADD_NUMBERS(chunk, thread_key_if_any(chunk, point->thread), point->value);
        add_text(chunk, profile_text(profile, point->name));
        add_text(chunk, profile_text(profile, point->unit));
        jfr_end_event(&chunk->out, start);
    }
}

void jfr_add_samples(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    enum jfr_type *types = calloc(profile->events.count + 1UL, sizeof *types);
    chunk->out.out_of_memory |= !types;
    for (uint32_t i = 0; types && i < profile->events.count; i++)
        types[i] = type_of_event(profile, i);
    add_facts_if_new(chunk);
    add_user_events(chunk);
    for (uint32_t i = 0; types && i < profile->samples.count; i++)
        if (profile->samples.items[i].count)
            add_sample(chunk, &profile->samples.items[i], types[profile->samples.items[i].event]);
    free(types);
    add_frees(chunk);
    add_intervals(chunk);
    add_durations(chunk);
    add_series(chunk);
    jfr_add_informational(chunk);
}

void jfr_fill_header(uint8_t header[JFR_HEADER_SIZE], const struct jfr_chunk *chunk, uint64_t size,
                     uint64_t pools_offset, uint64_t duration) {
    static const uint8_t magic_and_version[JFR_AT_SIZE] = JFR_MAGIC "\0\0\2\0";
    const uint64_t fields[] = {
        htobe64(size),         htobe64(pools_offset), htobe64(JFR_HEADER_SIZE),
        htobe64(chunk->start), htobe64(duration),     htobe64(chunk->start - chunk->tick_origin),
        htobe64(SECOND)};
    memset(header, 0, JFR_HEADER_SIZE);
    memcpy(header, magic_and_version, sizeof magic_and_version);
    memcpy(header + JFR_AT_SIZE, fields, sizeof fields);
    header[JFR_HEADER_SIZE - 1] = 1; /* numbers are varints */
}

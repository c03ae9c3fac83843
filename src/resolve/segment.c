#include "resolve/segment.h"

#include "base/settings.h"
#include "perf/names.h"
#include "resolve/raw_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void describe_event(struct run_description *run, enum event_id event, const char *engine,
                    uint64_t asked_interval, uint64_t interval) {
    run->events[event] = (struct recorded_event){event_types[event].name, engine, event_types[event].unit,
                                                 asked_interval, interval};
}

void describe_perf_events(struct run_description *run, const struct perf_settings *settings) {
    for (uint32_t i = 0; i < settings->count; i++) {
        const struct perf_spec *spec = &settings->events[i];
        run->events[EVENT_PERF + i] = (struct recorded_event){
            spec->name, "perf_events", spec->kind == PERF_CLOCK ? UNIT_NANOSECONDS : UNIT_EVENTS,
            spec->period, spec->period};
    }
}

struct segment *segment_new(void) {
    struct segment *segment = calloc(1, sizeof *segment);
    if (segment) {
        segment->start = clock_read(CLOCK_REALTIME);
        segment->epoch = segment->start - clock_now();
    }
    return segment;
}

void segment_free(struct segment *segment_or_null) {
    struct segment *segment = segment_or_null;
    if (!segment)
        return;
    if (segment->keeps_symbols)
        symbol_cache_leave(segment->recording->symbols);
    if (!segment->abandoned)
        recording_free(segment->recording);
    timeline_free(segment->timeline);
    segment_free(segment->earlier);
    free(segment);
}

bool segment_reserve(struct segment *segment, const struct hotspot *vm, bool timed, uint64_t memory_limit) {
    if (!segment->timeline)
        segment->timeline = timeline_new(timed, memory_limit);
    if (!segment->recording && segment->timeline)
        segment->recording = recording_new(vm, memory_limit);
    return segment->recording != NULL;
}

void segment_start_clocks(struct segment *segment, struct process_clocks now) {
    const uint64_t since = segment->latest.wall ? segment->latest.wall : segment->start - segment->epoch;
    segment->stopped += now.wall > since ? now.wall - since : 0;
    segment->latest = now;
    segment->held_since = now.wall;
}

void segment_advance_clocks(struct segment *segment, struct process_clocks now) {
    segment->used.wall += now.wall - segment->latest.wall;
    segment->used.cpu += now.cpu - segment->latest.cpu;
    segment->used.system += now.system - segment->latest.system;
    segment->latest = now;
}

static void keep_sample(struct segment *segment, unsigned event, struct held_sample sample) {
    if (!timeline_add(segment->timeline, sample.entry, sample.amount))
        store_lose(segment->recording->store, event, sample.amount.count);
    else if (segment->unsent)
        timeline_add(segment->unsent, sample.entry, sample.amount);
}

static void note_length(struct segment *segment, enum event_id event, uint64_t length) {
    uint64_t *longest = event_is_pause(event)                         ? &segment->longest_pause
                        : event == EVENT_TRACE || event == EVENT_SPAN ? &segment->longest_call
                                                                      : NULL;
    if (longest && *longest < length)
        *longest = length;
}

/* Intervals have a bound of their own, so a rate limit does not apply to them. */
static void keep_interval(struct segment *segment, enum event_id event, struct held_sample sample) {
    timeline_add_interval(segment->timeline, event, sample.entry, sample.amount);
    if (segment->unsent)
        timeline_add_interval(segment->unsent, event, sample.entry, sample.amount);
}

/* Each perf event uses the CPU's rate limit. */
static uint32_t rate_limit_of(const struct sampling_settings *settings, unsigned event) {
    return settings->events[event < EVENT_PERF ? event : EVENT_CPU].rate_limit;
}

static void drain_blocks(struct segment *segment) {
    struct recording *recording = segment->recording;
    for (uint32_t i = 0; recording && i < recording->block_events.count; i++) {
        struct block_event event = recording->block_events.items[i];
        event.time += segment->epoch;
        recording->store->totals[EVENT_NATIVEMEM].samples += event.entry != 0;
        if (!timeline_add_block(segment->timeline, event))
            store_lose(recording->store, EVENT_NATIVEMEM, 1);
        else if (segment->unsent)
            timeline_add_block(segment->unsent, event);
    }
    if (recording)
        recording->block_events.count = 0;
}

void segment_drain(struct segment *segment, const struct sampling_settings *settings) {
    drain_blocks(segment);
    struct store *store = segment->recording ? segment->recording->store : NULL;
    struct held_sample sample;
    for (uint32_t left = JOURNAL_SLOTS;
         store && left && (sample.entry = journal_take(&store->journal, &sample.amount)); left--) {
        const uint64_t time = sample.amount.time + segment->epoch;
        const unsigned event = recording_key(segment->recording, sample.entry)->event;
        /* A call keeps its true start, although that may lie in an earlier segment. */
        sample.amount.time = time > segment->start || event == EVENT_TRACE || event_has_only_intervals(event)
                                 ? time
                                 : segment->start;
        note_length(segment, event, sample.amount.value);
        if (sample.amount.is_duration)
            keep_interval(segment, event, sample);
        sample.amount.time = time > segment->start ? time : segment->start;
        if (!event_has_only_intervals(event) &&
            (!rate_limit_of(settings, event) || !ARRAY_PUSH(&segment->held[event], sample)))
            keep_sample(segment, event, sample);
    }
}

void segment_release_held(struct segment *segment, const struct sampling_settings *settings) {
    const uint64_t now = clock_now(), milliseconds = (now - segment->held_since) / MILLISECOND;
    segment->held_since = now;
    for (unsigned event = 0; event < EVENT_COUNT; event++) {
        held_samples *held = &segment->held[event];
        const uint64_t allowed = rate_limit_of(settings, event) * milliseconds / 1000;
        segment->thinned |= rate_limit_thin(held, allowed ? allowed : 1);
        for (uint32_t i = 0; i < held->count; i++)
            keep_sample(segment, event, held->items[i]);
        free(held->items);
        *held = (held_samples){0};
    }
}

static uint32_t add_event(const struct segment *segment, const struct run_description *run, unsigned event,
                          struct profile *profile) {
    const struct recorded_event *recorded = &run->events[event];
    if (!recorded->name)
        return NO_EVENT_ROW;
    const uint32_t name = strings_add(&profile->strings, recorded->name),
                   engine = strings_add(&profile->strings, recorded->engine);
    const uint64_t lost = segment->recording ? segment->recording->store->totals[event].lost : 0;
    return PROFILE_ADD(
        profile, events,
        (struct event){name, engine, recorded->unit, recorded->asked_interval, recorded->interval, lost});
}

static void note_tool_events(const struct process_clocks *used, unsigned tools, struct profile *profile) {
    const uint64_t counts[TOOL_EVENTS] = {used->wall, used->cpu > used->system ? used->cpu - used->system : 0,
                                          used->system};
    for (enum tool_event tool = 0; tool < TOOL_EVENTS; tool++) {
        char note[64];
        snprintf(note, sizeof note, "%s: %" PRIu64 " ns", tool_event_names[tool], counts[tool]);
        if (tools >> tool & 1)
            profile_add_note(profile, note);
    }
}

void segment_resolve(const struct segment *segment, const struct run_description *run,
                     struct resolver *resolver_or_null, struct profile *profile,
                     const struct timeline *timeline, enum resolving extent) {
    const bool with_untimed = extent == RESOLVE_ALL;
    profile->times =
        (struct profile_times){.start = segment->start,
                               .duration = segment->used.wall,
                               .cpu = sampling_stops_outside_windows(run->settings) ? 0 : segment->used.cpu,
                               .stopped = segment->stopped};
    profile->pid = (uint32_t)run->pid;
    profile->threads_asked = run->settings->by_thread && !run->settings->threads_optional;
    profile_add_fact(profile, "command", run->facts.command);
    profile_add_fact(profile, "host", run->facts.host);
    uint32_t event_rows[EVENT_COUNT];
    for (unsigned event = 0; event < EVENT_COUNT; event++)
        event_rows[event] = add_event(segment, run, event, profile);
    /* Not in the pieces, each of which would have a note of its own. */
    note_tool_events(&segment->used, with_untimed ? run->settings->perf.tools : 0, profile);
    if (segment->thinned)
        profile_add_note(profile,
                         "ratelimit has thinned the samples, and the rest weigh more: count with --total");
    if (!resolver_or_null || profile->out_of_memory)
        return;
    merger_state_losses(&timeline->merger, profile);
    /* A wait below the lock engine's interval is only sampled, so its length is not known. */
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        if (event_types[event].has_duration && run->events[event].interval > MILLISECOND)
            profile_state_shortest_interval(profile, run->events[event].interval);
    peek_guard_acquire();
    resolve_samples(resolver_or_null, event_rows, timeline, extent, segment->epoch);
    peek_guard_release();
    if (segment->keeps_symbols) /* a CLI cannot know that we were allowed to sample the kernel */
        kernel_names_add(profile, segment->recording->symbols);
}

bool segment_fill_profile(const struct segment *segment, const struct run_description *run,
                          struct profile *profile) {
    struct resolver *resolver = segment->recording ? resolver_new(segment->recording, profile) : NULL;
    profile->out_of_memory |= segment->recording && !resolver;
    segment_resolve(segment, run, resolver, profile, segment->timeline, RESOLVE_ALL);
    resolver_free(resolver);
    return profile_is_sound(profile);
}

uint64_t segment_samples(const struct segment *segment) {
    uint64_t samples = 0;
    for (uint32_t i = 0; i < segment->recording->unfinished.count; i++)
        samples += segment->recording->unfinished.items[i].entry &&
                   segment->recording->unfinished.items[i].event == EVENT_TRACE;
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        for (uint32_t i = 0; i < segment->recording->snapshots[event].count; i++)
            samples += segment->recording->snapshots[event].items[i].count;
    for (; segment; segment = segment->earlier)
        for (unsigned event = 0; event < EVENT_COUNT; event++)
            samples += segment->recording->store->totals[event].samples;
    return samples;
}

void segment_empty(struct segment *segment) {
    segment->start = segment->epoch + segment->latest.wall;
    segment->used = (struct process_clocks){0};
    segment->stopped = 0;
    if (!segment->recording)
        return;
    timeline_empty(segment->timeline);
    segment->recording->series.count = segment->recording->readings.count =
        segment->recording->processes.count = 0;
    memset(segment->recording->store->totals, 0, sizeof segment->recording->store->totals);
}

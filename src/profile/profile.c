#include "profile/profile.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct profile *profile_new(void) {
    struct profile *profile = calloc(1, sizeof *profile);
    if (profile && ARRAY_PUSH(&profile->frames, (struct frame){.kind = KIND_MARKER}) &&
        ARRAY_PUSH(&profile->stacks, (struct stack){0}) &&
        ARRAY_PUSH(&profile->threads, (struct thread){0}) && ARRAY_PUSH(&profile->labels, (struct label){0}))
        return profile;
    profile_free(profile);
    return NULL;
}

void profile_free(struct profile *profile_or_null) {
    struct profile *profile = profile_or_null;
    if (!profile)
        return;
    strings_clear(&profile->strings);
#define FREE_TABLE(type, name) ARRAY_FREE(&profile->name);
    EACH_TABLE(FREE_TABLE)
    free(profile);
}

void profile_add_user_event(struct profile *profile, struct user_event event, const uint8_t *bytes) {
    profile->out_of_memory |= !ARRAY_PUSH(&profile->user_events, event);
    for (uint64_t i = 0; i < event.size; i++)
        profile->out_of_memory |= !ARRAY_PUSH(&profile->user_bytes, bytes[i]);
}

void profile_add_jdk_recording(struct profile *profile, const uint8_t *chunks, size_t size) {
    for (size_t i = 0; i < size && !profile->out_of_memory; i++)
        profile->out_of_memory = !ARRAY_PUSH(&profile->jdk_recording, chunks[i]);
}

void profile_add_note(struct profile *profile, const char *text) {
    if (*text)
        profile->out_of_memory |= !ARRAY_PUSH(&profile->notes, strings_add(&profile->strings, text));
}

void profile_add_fact(struct profile *profile, const char *key, const char *value) {
    const uint32_t key_id = *value ? strings_add(&profile->strings, key) : 0;
    if (key_id)
        PROFILE_ADD(profile, facts, (struct fact){0, key_id, strings_add(&profile->strings, value)});
}

const char *profile_fact(const struct profile *profile, const char *key) {
    const struct fact *found = NULL;
    for (uint32_t i = 0; i < profile->facts.count; i++) {
        const struct fact *fact = &profile->facts.items[i];
        if (strcmp(profile_text(profile, fact->key), key) == 0 &&
            (!found || (found->labels && !fact->labels)))
            found = fact;
    }
    return found ? profile_text(profile, found->value) : NULL;
}

/* In milliseconds; 0 for any other fact. */
static uint64_t stated_shortest(const struct profile *profile, struct fact fact) {
    return strcmp(profile_text(profile, fact.key), FACT_SHORTEST_INTERVAL) == 0
               ? strtoull(profile_text(profile, fact.value), NULL, 10)
               : 0;
}

void profile_state_shortest_interval(struct profile *profile, uint64_t nanoseconds) {
    uint64_t shortest = nanoseconds / MILLISECOND + (nanoseconds % MILLISECOND != 0);
    for (uint32_t i = 0; i < profile->facts.count; i++) {
        const uint64_t stated = stated_shortest(profile, profile->facts.items[i]);
        shortest = !profile->facts.items[i].labels && stated > shortest ? stated : shortest;
    }
    if (!shortest)
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->facts.count; i++) {
        const uint64_t stated = stated_shortest(profile, profile->facts.items[i]);
        if (!stated || stated > shortest)
            profile->facts.items[kept++] = profile->facts.items[i];
    }
    profile->facts.count = kept;
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64 " ms", shortest);
    profile_add_fact(profile, FACT_SHORTEST_INTERVAL, text);
}

void profile_drop_snapshots(struct profile *profile) {
    for (uint32_t event = 0; event < profile->events.count; event++) {
        if (profile->events.items[event].name >= strings_end(&profile->strings) ||
            !profile_event_type(profile, event)->is_snapshot)
            continue;
        uint32_t kept = 0;
        for (uint32_t i = 0; i < profile->samples.count; i++)
            if (profile->samples.items[i].event != event)
                profile->samples.items[kept++] = profile->samples.items[i];
        profile->samples.count = kept;
    }
}

uint64_t profile_drop_young(struct profile *profile, uint64_t min_age) {
    const uint64_t end = times_end(profile->times);
    uint64_t dropped = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct sample sample = profile->samples.items[i];
        if (!sample.time || saturated_sum(sample.time, min_age) <= end ||
            !profile_event_type(profile, sample.event)->is_snapshot)
            profile->samples.items[kept++] = sample;
        else
            dropped += sample.value;
    }
    profile->samples.count = kept;
    return dropped;
}

void profile_begin_piece(struct profile *profile) {
    EACH_TIMED_TABLE(EMPTY_TABLE)
    EACH_RESTATED_TABLE(EMPTY_TABLE)
}

bool interval_cut(const struct profile *profile, struct interval *interval, uint64_t from, uint64_t to) {
    const uint64_t end = saturated_sum(interval->start, interval->duration);
    if (from >= to || interval->start >= to || (interval->start < from && end <= from))
        return false;
    if (interval_is_call(profile, interval))
        return true;
    interval->start = interval->start > from ? interval->start : from;
    interval->duration = (end < to ? end : to) - interval->start;
    return true;
}

void profile_cut_intervals_and_series(struct profile *profile, uint64_t from, uint64_t to) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->intervals.count; i++)
        if (interval_cut(profile, &profile->intervals.items[i], from, to))
            profile->intervals.items[kept++] = profile->intervals.items[i];
    profile->intervals.count = kept;
    kept = 0;
    for (uint32_t i = 0; i < profile->series.count; i++)
        if (profile->series.items[i].time >= from && profile->series.items[i].time < to)
            profile->series.items[kept++] = profile->series.items[i];
    profile->series.count = kept;
}

struct profile_times profile_span(const struct profile *profile) {
    uint64_t start = profile->times.start, end = times_end(profile->times);
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const uint64_t time = profile->samples.items[i].time;
        start = time && (time < start || !start) ? time : start;
        end = time && time >= end ? saturated_sum(time, 1) : end;
    }
    return (struct profile_times){start, end - start, profile->times.cpu, .grain = profile->times.grain};
}

static bool user_events_are_sound(const struct profile *profile) {
    uint64_t size = 0;
    for (uint32_t i = 0; i < profile->user_events.count; i++) {
        const struct user_event *event = &profile->user_events.items[i];
        if (event->thread >= profile->threads.count || event->name >= strings_end(&profile->strings))
            return false;
        size = saturated_sum(size, event->size);
    }
    return size == profile->user_bytes.count;
}

static bool intervals_series_and_facts_are_sound(const struct profile *profile) {
    const uint32_t strings = strings_end(&profile->strings), threads = profile->threads.count,
                   labels = profile->labels.count;
    bool sound = true;
    for (uint32_t i = 0; i < profile->intervals.count; i++) {
        const struct interval *interval = &profile->intervals.items[i];
        sound &= interval->kind < strings && interval->name < strings && interval->thread < threads &&
                 interval->holder < threads && interval->labels < labels &&
                 interval->stack < profile->stacks.count;
    }
    for (uint32_t i = 0; i < profile->durations.count; i++) {
        const struct duration_count *row = &profile->durations.items[i];
        sound &= row->kind < strings && row->name < strings && row->outcome < OUTCOME_COUNT;
    }
    for (uint32_t i = 0; i < profile->series.count; i++) {
        const struct series_point *point = &profile->series.items[i];
        sound &= point->name < strings && point->unit < strings && point->thread < threads &&
                 point->labels < labels;
    }
    for (uint32_t i = 0; i < profile->processes.count; i++)
        sound &= profile->processes.items[i].name < strings && profile->processes.items[i].command < strings;
    for (uint32_t i = 0; i < profile->facts.count; i++) {
        const struct fact *fact = &profile->facts.items[i];
        sound &= fact->labels < labels && fact->key < strings && fact->value < strings;
    }
    return sound;
}

bool profile_is_sound(const struct profile *profile) {
    const uint32_t strings = strings_end(&profile->strings);
    bool sound = !profile->out_of_memory && !profile->strings.out_of_memory && profile->events.count > 0;
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        sound &= frame->kind < KIND_COUNT && frame->owner < strings && frame->name < strings &&
                 frame->signature < strings;
    }
    for (uint32_t i = 1; i < profile->stacks.count; i++)
        sound &=
            profile->stacks.items[i].caller < i && profile->stacks.items[i].frame < profile->frames.count;
    for (uint32_t i = 0; i < profile->threads.count; i++)
        sound &= profile->threads.items[i].name < strings;
    for (uint32_t i = 1; i < profile->labels.count; i++) {
        const struct label *label = &profile->labels.items[i];
        sound &= label->previous < i && label->key < strings && label->value < strings;
    }
    for (uint32_t i = 0; i < profile->files.count; i++)
        sound &= profile->files.items[i].path < strings &&
                 profile->files.items[i].id.build_id_size <= BUILD_ID_MAX;
    for (uint32_t i = 0; i < profile->addresses.count; i++)
        sound &= profile->addresses.items[i].frame < profile->frames.count &&
                 (profile->addresses.items[i].file < profile->files.count ||
                  profile->addresses.items[i].file == FILE_KERNEL);
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const struct event *event = &profile->events.items[i];
        sound &= event->name < strings && event->engine < strings && event->unit < UNIT_COUNT;
    }
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        sound &= sample->event < profile->events.count && sample->thread < profile->threads.count &&
                 sample->labels < profile->labels.count && sample->stack > 0 &&
                 sample->stack < profile->stacks.count && sample->state < STATE_COUNT &&
                 sample->holder < profile->threads.count;
    }
    for (uint32_t i = 0; i < profile->notes.count; i++)
        sound &= profile->notes.items[i] < strings;
    return sound && user_events_are_sound(profile) && intervals_series_and_facts_are_sound(profile);
}

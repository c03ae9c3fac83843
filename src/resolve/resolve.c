#include "resolve/resolve.h"

#include "base/text.h"
#include "profile/calls.h"
#include "resolve/environment.h"
#include "resolve/stack_rows.h"
#include "sigsafe/label_table.h"
#include "sigsafe/store.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct resolver {
    const struct store *store;
    const uint32_t *event_rows;
    struct profile *profile;
    struct raw_names names;
    struct stack_rows *stack_rows;
    struct idmap thread_rows, label_rows;
    ARRAY(struct timed_amount) tallies; /* as they were when last added */
    struct entry_map tally_places;      /* by entry: its index in `tallies`, plus one */
    struct timed_amount overflow[EVENT_COUNT];
    uint64_t user_bytes_read;
    struct environment_mark environment;
    bool missed_user_events;
    ARRAY(uint64_t) durations_added; /* for each of the recording's durations: the count so far */
    uint32_t unfinished_added;
    event_set left_out;
    uint32_t full_keys[LABEL_TABLE_KEYS], full_key_count; /* strings: the labels that had too many values */
};

static uint32_t remember(struct resolver *resolver, struct idmap *rows, uint64_t key, uint32_t row) {
    resolver->profile->out_of_memory |= !idmap_put(rows, key, row);
    return row;
}

static uint32_t thread_row(struct resolver *resolver, uint32_t id) {
    uint32_t row = 0;
    if (!id || idmap_get(&resolver->thread_rows, id, &row))
        return row;
    const struct thread_record *record = thread_record_at(resolver->store, id);
    const struct thread thread = {
        (uint32_t)record->tid,
        raw_names_string(&resolver->names, record->java_name ? record->java_name : record->os_name),
        record->java_id};
    return remember(resolver, &resolver->thread_rows, id, PROFILE_ADD(resolver->profile, threads, thread));
}

static uint32_t add_label(struct profile *profile, uint32_t previous, const char *key, const char *value) {
    const struct label label = {previous, strings_add(&profile->strings, key),
                                strings_add(&profile->strings, value)};
    return PROFILE_ADD(profile, labels, label);
}

static const char *policy_name(uint32_t policy) {
    static const char *const names[] = {
        [SCHED_OTHER] = "SCHED_OTHER", [SCHED_FIFO] = "SCHED_FIFO", [SCHED_RR] = "SCHED_RR",
        [SCHED_BATCH] = "SCHED_BATCH", [SCHED_IDLE] = "SCHED_IDLE", [SCHED_DEADLINE] = "SCHED_DEADLINE"};
    return policy < COUNT_OF(names) && names[policy] ? names[policy] : "SCHED_UNKNOWN";
}

static void note_if_full(struct resolver *resolver, struct label label) {
    const struct profile *profile = resolver->profile;
    if (strcmp(profile_text(profile, label.value), LABEL_OVERFLOW) != 0 &&
        strcmp(profile_text(profile, label.key), LABEL_OVERFLOW) != 0)
        return;
    uint32_t known = 0;
    while (known < resolver->full_key_count && resolver->full_keys[known] != label.key)
        known++;
    if (known == resolver->full_key_count && known < COUNT_OF(resolver->full_keys))
        resolver->full_keys[resolver->full_key_count++] = label.key;
}

static uint32_t add_label_set(struct resolver *resolver, uint32_t row, uint32_t set) {
    if (!set)
        return row;
    struct strings *strings = &resolver->profile->strings;
    const struct stored_label last = labels_last(resolver->store, set);
    const struct label label = {add_label_set(resolver, row, last.previous),
                                strings_add_bytes(strings, last.key.bytes, last.key.size),
                                strings_add_bytes(strings, last.value.bytes, last.value.size)};
    note_if_full(resolver, label);
    return PROFILE_ADD(resolver->profile, labels, label);
}

static uint32_t labels_row(struct resolver *resolver, const struct sample_key *key) {
    const uint64_t all = (uint64_t)key->labels << 32 | (uint64_t)key->cpu << 16 | key->policy;
    uint32_t row = 0;
    if (!all || idmap_get(&resolver->label_rows, all, &row))
        return row;
    if (key->cpu) {
        char name[16];
        snprintf(name, sizeof name, "CPU-%d", key->cpu - 1);
        row = add_label(resolver->profile, row, "cpu", name);
    }
    if (key->policy)
        row = add_label(resolver->profile, row, "sched", policy_name(key->policy - 1));
    return remember(resolver, &resolver->label_rows, all, add_label_set(resolver, row, key->labels));
}

/* `sample` has the time and amounts. Its row holds the store's id of the stack until give_stacks_rows. */
static void add_entry_as(struct resolver *resolver, unsigned event, uint32_t entry, struct sample sample) {
    const struct sample_key *key = recording_key(resolver->names.recording, entry);
    if ((!sample.count && !sample.value) || resolver->event_rows[event] == NO_EVENT_ROW)
        return;
    stack_rows_want(resolver->stack_rows, key->stack);
    sample.event = resolver->event_rows[event];
    sample.thread = thread_row(resolver, key->thread);
    sample.labels = labels_row(resolver, key);
    sample.stack = key->stack;
    sample.state = key->state;
    sample.holder = thread_row(resolver, key->holder);
    resolver->profile->out_of_memory |= !ARRAY_PUSH(&resolver->profile->samples, sample);
}

static void add_entry(struct resolver *resolver, uint32_t entry, struct sample sample) {
    add_entry_as(resolver, recording_key(resolver->names.recording, entry)->event, entry, sample);
}

/* Adds what the entry's tally has gained since the last call. */
static bool add_tally(uint32_t entry, void *context) {
    struct resolver *resolver = context;
    const struct tally *tally = table_value(&resolver->store->samples, entry);
    const struct timed_amount now = {.time = 0, tally->count, tally->value};
    if (!now.count && !now.value)
        return true;
    uint32_t *place = entry_map_at(resolver->tally_places, entry);
    const struct timed_amount before =
        *place ? resolver->tallies.items[*place - 1] : (struct timed_amount){0};
    if (now.count < before.count || now.value < before.value)
        return true;
    add_entry(resolver, entry,
              (struct sample){.count = now.count - before.count, .value = now.value - before.value});
    resolver->profile->out_of_memory |= !ARRAY_PUSH(&resolver->tallies, now);
    *place = resolver->tallies.count;
    return !resolver->profile->out_of_memory;
}

/* An interval may have a stack that no sample has, if a rate limit has dropped those. */
static void give_stacks_rows(struct resolver *resolver, uint32_t first_sample,
                             const struct timeline *timeline) {
    struct profile *profile = resolver->profile;
    for (uint32_t i = 0; i < timeline->rows.intervals.count; i++) {
        const struct sample_key *key =
            recording_key(resolver->names.recording, timeline->rows.intervals.items[i].stack);
        stack_rows_want(resolver->stack_rows, key->stack);
    }
    stack_rows_build(resolver->stack_rows);
    for (uint32_t i = first_sample; i < profile->samples.count; i++)
        profile->samples.items[i].stack =
            stack_rows_get(resolver->stack_rows, profile->samples.items[i].stack);
}

/* Call after give_stacks_rows. A class or a span's name at the leaf becomes its name. */
static void add_interval(struct resolver *resolver, struct interval interval) {
    struct profile *profile = resolver->profile;
    const struct sample_key *key = recording_key(resolver->names.recording, interval.stack);
    if (!event_has_only_intervals(key->event) && resolver->event_rows[key->event] == NO_EVENT_ROW)
        return;
    const uint32_t top = stack_rows_get(resolver->stack_rows, key->stack);
    const struct frame leaf = profile->frames.items[profile->stacks.items[top].frame];
    const bool is_named_by_note = event_has_only_intervals(key->event) && key->event != EVENT_HOLDER,
               is_named_by_leaf = kind_is_class(leaf.kind) || is_named_by_note;
    interval.kind = strings_add(&profile->strings, event_types[key->event].name);
    interval.name = key->event == EVENT_TRACE    ? call_name(profile, top)
                    : key->event == EVENT_HOLDER ? strings_add(&profile->strings, state_name(key->state))
                    : is_named_by_note           ? leaf.name
                    : is_named_by_leaf           ? leaf.owner
                                                 : 0;
    interval.thread = thread_row(resolver, key->thread);
    interval.holder = thread_row(resolver, key->holder);
    interval.labels = labels_row(resolver, key);
    interval.stack = is_named_by_leaf ? profile->stacks.items[top].caller : top;
    PROFILE_ADD(profile, intervals, interval);
}

static void add_duration(struct profile *profile, struct duration_tally tally) {
    const uint32_t kind = strings_add(&profile->strings, event_types[tally.event].name);
    PROFILE_ADD(profile, durations,
                (struct duration_count){kind, strings_add(&profile->strings, tally.name), tally.outcome,
                                        tally.duration, tally.count});
}

/* Adds what the counts of durations have gained since the last call. */
static void add_durations(struct resolver *resolver) {
    const struct recording *recording = resolver->names.recording;
    for (uint32_t i = 0; i < recording->durations.count; i++) {
        if (i == resolver->durations_added.count && !ARRAY_PUSH(&resolver->durations_added, 0)) {
            resolver->profile->out_of_memory = true;
            return;
        }
        struct duration_tally tally = recording->durations.items[i];
        tally.count -= resolver->durations_added.items[i];
        resolver->durations_added.items[i] += tally.count;
        if (tally.count)
            add_duration(resolver->profile, tally);
    }
}

/* Call this before give_stacks_rows, and add_unfinished_intervals after it. */
static void add_unfinished_samples(struct resolver *resolver, uint64_t epoch) {
    const struct recording *recording = resolver->names.recording;
    const uint64_t start = resolver->profile->times.start;
    for (uint32_t i = resolver->unfinished_added; i < recording->unfinished.count; i++) {
        const struct unfinished_call *call = &recording->unfinished.items[i];
        const uint64_t time = call->amount.time + epoch;
        add_duration(resolver->profile, (struct duration_tally){call->name, call->event, OUTCOME_UNFINISHED,
                                                                call->amount.value, 1});
        if (!call->entry)
            continue;
        stack_rows_want(resolver->stack_rows, recording_key(recording, call->entry)->stack);
        add_entry(
            resolver, call->entry,
            (struct sample){.time = time > start ? time : start, .count = 1, .value = call->amount.value});
    }
}

static void add_unfinished_intervals(struct resolver *resolver, uint64_t epoch) {
    const struct recording *recording = resolver->names.recording;
    for (; resolver->unfinished_added < recording->unfinished.count; resolver->unfinished_added++) {
        struct unfinished_call call = recording->unfinished.items[resolver->unfinished_added];
        call.amount.time += epoch;
        if (call.entry && (call.event == EVENT_SPAN || call.amount.value >= SHORTEST_CALL_INTERVAL))
            add_interval(resolver, interval_of_amount(call.entry, call.amount));
    }
}

static void note_missing_labels(const struct resolver *resolver) {
    struct profile *profile = resolver->profile;
    char note[512];
    for (uint32_t i = 0; i < resolver->full_key_count; i++) {
        const char *key = profile_text(profile, resolver->full_keys[i]);
        snprintf(note, sizeof note,
                 "The label %.256s has too many values, so the later ones are " LABEL_OVERFLOW, key);
        profile_add_note(profile,
                         strcmp(key, LABEL_OVERFLOW)
                             ? note
                             : "There are too many keys of labels, so the later ones are " LABEL_OVERFLOW);
    }
    const uint64_t shortest = resolver->store->shortest_with_ids;
    snprintf(note, sizeof note,
             "To save memory, some samples lack their trace ids and the tie to their call or span%s%s. Raise "
             "--memlimit, or use --loop",
             shortest == UINT64_MAX ? "" : ", where that had lasted less than ",
             shortest == UINT64_MAX ? "" : text_of_duration(shortest).text);
    profile_add_note(profile, shortest ? note : "");
}

static void note_misplaced_records(const struct resolver *resolver) {
    uint64_t interrupts = 0;
    for (unsigned event = 0; event < EVENT_COUNT; event++)
        if (event == EVENT_CPU || event == EVENT_WALL || event >= EVENT_PERF)
            interrupts += resolver->store->totals[event].samples;
    if (resolver->names.recording->walker.sites.misplaced_samples > interrupts / 100)
        profile_add_note(
            resolver->profile,
            "This JVM's records of inlining are false in some large methods (JDK-8201516). There, "
            "self time may belong to an inlined method");
}

static void add_without_stack(struct resolver *resolver, unsigned event, uint64_t count, uint64_t value) {
    if (!count || resolver->event_rows[event] == NO_EVENT_ROW)
        return;
    const struct stack stack = {0, raw_names_frame(&resolver->names, raw_marker(MARKER_OVERFLOW))};
    const struct sample sample = {.event = resolver->event_rows[event],
                                  .stack = PROFILE_ADD(resolver->profile, stacks, stack),
                                  .count = count,
                                  .value = value};
    resolver->profile->out_of_memory |= !ARRAY_PUSH(&resolver->profile->samples, sample);
}

/* Adds what the event's overflow has gained since the last call. */
static void add_overflow(struct resolver *resolver, unsigned event) {
    const struct tally *tally = &resolver->store->totals[event].overflow;
    struct timed_amount *added = &resolver->overflow[event];
    const struct timed_amount now = {.time = 0, tally->count, tally->value};
    add_without_stack(resolver, event, now.count - added->count, now.value - added->value);
    *added = now.count == added->count ? *added : now;
}

/* Returns the amount that has no entry in the store. A time before the profile's start would widen the
 * profile, so such a time is dropped. */
static struct holding add_snapshot(struct resolver *resolver, enum event_id event, uint64_t epoch) {
    const holding_list *snapshot = &resolver->names.recording->snapshots[event];
    struct holding overflow = {0};
    for (uint32_t i = 0; i < snapshot->count; i++) {
        const struct holding *held = &snapshot->items[i];
        const uint64_t time =
            held->time && held->time + epoch >= resolver->profile->times.start ? held->time + epoch : 0;
        if (held->id)
            add_entry_as(resolver, event, held->id,
                         (struct sample){.time = time, .count = held->count, .value = held->value});
        overflow.count += held->id ? 0 : held->count;
        overflow.value += held->id ? 0 : held->value;
    }
    return overflow;
}

static void add_user_events(struct resolver *resolver) {
    struct user_log *log = resolver->names.recording->user_log;
    struct profile *profile = resolver->profile;
    pthread_mutex_lock(&log->lock);
    const bool is_behind = resolver->user_bytes_read < log->first;
    resolver->missed_user_events |= is_behind || log->dropped;
    struct user_record record;
    for (size_t at = is_behind ? 0 : resolver->user_bytes_read - log->first; at < log->records.size;
         at += sizeof record + record.size) {
        memcpy(&record, log->records.data + at, sizeof record);
        profile_add_user_event(profile,
                               (struct user_event){record.time, thread_row(resolver, record.thread),
                                                   strings_add(&profile->strings, record.name), record.size},
                               log->records.data + at + sizeof record);
    }
    resolver->user_bytes_read = log->read = log->first + log->records.size;
    pthread_mutex_unlock(&log->lock);
    if (resolver->missed_user_events)
        profile_add_note(profile, "Some of the application's JFR events are missing: at most 16 MB are held");
}

void resolve_samples(struct resolver *resolver, const uint32_t event_rows[EVENT_COUNT],
                     const struct timeline *timeline, enum resolving extent, uint64_t epoch) {
    const uint32_t first_sample = resolver->profile->samples.count;
    resolver->event_rows = event_rows;
    resolver->profile->times.grain = timeline->rows.times.grain;
    for (uint32_t i = 0; i < timeline->rows.samples.count; i++)
        add_entry(resolver, timeline->rows.samples.items[i].stack, timeline->rows.samples.items[i]);
    if (extent == RESOLVE_ALL) {
        table_each(&resolver->store->samples, add_tally, resolver);
        add_unfinished_samples(resolver, epoch);
    }
    struct holding overflows[EVENT_PERF] = {0};
    for (enum event_id event = 0; extent >= RESOLVE_SNAPSHOTS && event < EVENT_PERF; event++)
        if (!(resolver->left_out & EVENT_BIT(event)))
            overflows[event] = add_snapshot(resolver, event, epoch);
    give_stacks_rows(resolver, first_sample, timeline);
    for (uint32_t i = 0; i < timeline->rows.intervals.count; i++)
        add_interval(resolver, timeline->rows.intervals.items[i]);
    if (extent == RESOLVE_ALL)
        add_unfinished_intervals(resolver, epoch);
    add_durations(resolver);
    for (uint32_t i = 0; i < timeline->rows.frees.count; i++)
        PROFILE_ADD(resolver->profile, frees, timeline->rows.frees.items[i]);
    for (unsigned event = 0; event < EVENT_COUNT; event++)
        add_overflow(resolver, event);
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        add_without_stack(resolver, event, overflows[event].count, overflows[event].value);
    environment_add(&resolver->environment, &resolver->names, epoch, extent == RESOLVE_ALL);
    add_user_events(resolver);
    note_missing_labels(resolver);
    note_misplaced_records(resolver);
    raw_names_look_up(&resolver->names);
}

void resolver_leave_out(struct resolver *resolver, event_set snapshots) {
    resolver->left_out = snapshots;
}

struct resolver *resolver_new(const struct recording *recording, struct profile *profile) {
    struct resolver *resolver = malloc(sizeof *resolver);
    if (!resolver)
        return NULL;
    *resolver = (struct resolver){.store = recording->store,
                                  .profile = profile,
                                  .names = {.recording = recording, .profile = profile},
                                  .tally_places = entry_map_new(recording->store)};
    resolver->stack_rows = stack_rows_new(&resolver->names);
    if (resolver->stack_rows && resolver->tally_places.numbers)
        return resolver;
    resolver_free(resolver);
    return NULL;
}

void resolver_free(struct resolver *resolver_or_null) {
    struct resolver *resolver = resolver_or_null;
    if (!resolver)
        return;
    raw_names_clear(&resolver->names);
    stack_rows_free(resolver->stack_rows);
    idmap_clear(&resolver->thread_rows);
    idmap_clear(&resolver->label_rows);
    entry_map_free(resolver->tally_places);
    ARRAY_FREE(&resolver->tallies);
    ARRAY_FREE(&resolver->durations_added);
    free(resolver);
}

#include "profile/merge.h"

#include "base/clock.h"
#include "profile/block_frees.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define INTERN_BY(merger, table, row, key_size)                                                              \
    checked(merger, &(merger)->table,                                                                        \
            ROW_INTERN_BY(&(merger)->table, &(merger)->profile->table, &(row), key_size))
#define INTERN(merger, table, row) INTERN_BY(merger, table, row, sizeof(row))

static uint32_t checked(struct merger *merger, const struct row_index *index, uint32_t row) {
    merger->profile->out_of_memory |= index->out_of_memory;
    return row;
}

uint32_t merge_frame(struct merger *merger, struct frame frame) {
    return INTERN(merger, frames, frame);
}

uint32_t merge_stack(struct merger *merger, uint32_t caller, uint32_t frame) {
    /* A nameless marker at the root would be taken for row 0. */
    if (!caller && !frame)
        frame = merge_frame(merger,
                            (struct frame){.kind = KIND_MARKER, .name = merge_text(merger, NAME_UNKNOWN)});
    const struct stack stack = {caller, frame};
    /* Most often it is the row after its caller's, or the one that this caller led to last. */
    const struct profile *profile = merger->profile;
    uint32_t *last = &merger->last_callees[caller % COUNT_OF(merger->last_callees)];
    const uint32_t guesses[] = {caller + 1, *last};
    for (size_t i = 0; i < COUNT_OF(guesses); i++)
        if (guesses[i] < profile->stacks.count && profile->stacks.items[guesses[i]].frame == frame &&
            profile->stacks.items[guesses[i]].caller == caller)
            return guesses[i];
    return *last = INTERN(merger, stacks, stack);
}

uint32_t merge_thread(struct merger *merger, struct thread thread) {
    /* Nameless virtual threads are all zeros too, but are not "none", so row 0 is hidden from the index. */
    merger->threads.indexed += merger->threads.indexed == 0;
    return INTERN_BY(merger, threads, thread, offsetof(struct thread, java_id));
}

uint32_t merge_label(struct merger *merger, struct label label) {
    return INTERN(merger, labels, label);
}

uint32_t merge_event(struct merger *merger, struct event event) {
    struct profile *profile = merger->profile;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        struct event *known = &profile->events.items[i];
        if (known->name != event.name || known->unit != event.unit)
            continue;
        known->engine = known->engine ? known->engine : event.engine;
        known->asked_interval = known->asked_interval ? known->asked_interval : event.asked_interval;
        known->interval = known->interval ? known->interval : event.interval;
        known->lost = saturated_sum(known->lost, event.lost);
        return i;
    }
    return PROFILE_ADD(profile, events, event);
}

void merge_fact(struct merger *merger, struct fact fact) {
    INTERN(merger, facts, fact);
}

void merge_note(struct merger *merger, const char *text) {
    const uint32_t note = merge_text(merger, text);
    if (note)
        INTERN(merger, notes, note);
}

void times_cover(struct profile_times *sum, struct profile_times times) {
    if (sum->start && times.start) {
        const uint64_t old_end = times_end(*sum), new_end = times_end(times);
        sum->start = times.start < sum->start ? times.start : sum->start;
        sum->duration = (new_end > old_end ? new_end : old_end) - sum->start;
        sum->stopped = 0;
    } else {
        sum->stopped = saturated_sum(sum->stopped, times.stopped);
        sum->start += times.start;
        sum->duration = saturated_sum(sum->duration, times.duration);
    }
    sum->cpu = saturated_sum(sum->cpu, times.cpu);
    sum->grain = times.grain > sum->grain ? times.grain : sum->grain;
}

static uint64_t rounded_time(const struct merger *merger, uint64_t time) {
    if (merger->grain == GRAIN_UNTIMED)
        return 0;
    if (!merger->grain || !time)
        return time;
    const uint64_t rounded = time - time % merger->grain, start = merger->profile->times.start;
    return rounded < start && start <= time ? start : rounded;
}

static void add_row(struct merger *merger, struct sample sample) {
    struct profile *profile = merger->profile;
    const uint32_t known_rows = profile->samples.count;
    sample.address = merger->grain == GRAIN_UNTIMED ? 0 : sample.address;
    sample.time = sample.address ? sample.time : rounded_time(merger, sample.time);
    const uint32_t row = INTERN_BY(merger, samples, sample, offsetof(struct sample, count));
    if (row == known_rows || profile->out_of_memory)
        return;
    struct sample *sum = &profile->samples.items[row];
    sum->count = saturated_sum(sum->count, sample.count);
    sum->value = saturated_sum(sum->value, sample.value);
    sum->object_size = sum->object_size == sample.object_size ? sum->object_size : 0;
}

/* In place, since a row only ever moves to an earlier one. */
void merger_set_grain(struct merger *merger, uint64_t grain) {
    merger->grain = grain;
    struct profile *profile = merger->profile;
    if (grain != GRAIN_UNTIMED && grain > profile->times.grain)
        profile->times.grain = grain;
    const uint32_t rows = profile->samples.count;
    row_index_clear(&merger->samples);
    profile->samples.count = 0;
    for (uint32_t i = 0; i < rows; i++)
        add_row(merger, profile->samples.items[i]);
}

/* Each grain is a multiple of the one before, so that rounding twice is the same as rounding once. */
static void coarsen(struct merger *merger) {
    struct profile *profile = merger->profile;
    if (profile->frees.count && !merger->may_lack_frees) {
        profile->out_of_memory |= !block_frees_match(profile, 0, 0, UINT64_MAX, NULL, NULL);
        merger_set_grain(merger, merger->grain);
    }
    uint32_t blocks = 0; /* rows with an address keep their exact times */
    for (uint32_t i = 0; i < profile->samples.count; i++)
        blocks += profile->samples.items[i].address != 0;
    while (profile->samples.count - blocks > merger->sample_limit / 4 * 3 &&
           merger->grain < profile->times.duration && merger->grain < UINT64_MAX / 4)
        merger_set_grain(merger, merger->grain ? 2 * merger->grain : 10 * MILLISECOND);
    /* The remaining rows differ in their stacks, so coarser times would not help. */
    if (profile->samples.count > merger->sample_limit / 4 * 3)
        merger->sample_limit = profile->samples.count < UINT32_MAX / 2 ? 2 * profile->samples.count : 0;
}

void merge_sample(struct merger *merger, struct sample sample) {
    add_row(merger, sample);
    merger_keep_to_limit(merger);
}

static void add_interval(struct merger *merger, struct interval interval) {
    struct profile *profile = merger->profile;
    const enum event_id event = interval_event(profile, &interval);
    if (event >= EVENT_TRACE && event <= EVENT_WINDOW) {
        const uint64_t shortest = event_is_pause(event) ? merger->shortest_pause : merger->shortest_interval;
        profile->out_of_memory |= interval.duration >= shortest && !ARRAY_PUSH(&profile->intervals, interval);
        return;
    }
    const size_t key_size = offsetof(struct interval, start);
    const uint64_t key = XXH3_64bits(&interval, key_size);
    uint32_t row;
    struct interval *latest =
        idmap_get(&merger->latest_intervals, key, &row) && row < profile->intervals.count
            ? &profile->intervals.items[row]
            : NULL;
    if (latest && memcmp(latest, &interval, key_size) == 0 &&
        latest->start + latest->duration == interval.start)
        latest->duration = saturated_sum(latest->duration, interval.duration);
    else if (interval.duration >= merger->shortest_interval && interval.duration >= merger->shortest_wait)
        profile->out_of_memory |= !ARRAY_PUSH(&profile->intervals, interval) ||
                                  !idmap_put(&merger->latest_intervals, key, profile->intervals.count - 1);
}

static uint32_t count_pauses(const struct profile *profile) {
    uint32_t pauses = 0;
    for (uint32_t i = 0; i < profile->intervals.count; i++)
        pauses += event_is_pause(interval_event(profile, &profile->intervals.items[i]));
    return pauses;
}

/* In place, as with the samples. The pauses are added up later, so other intervals must not push them out. */
static void keep_longest_intervals(struct merger *merger, uint32_t most) {
    struct profile *profile = merger->profile;
    while (profile->intervals.count > most) {
        const uint32_t rows = profile->intervals.count;
        uint64_t *shortest =
            count_pauses(profile) > most / 2 ? &merger->shortest_pause : &merger->shortest_interval;
        if (*shortest >= UINT64_MAX / 2)
            return;
        *shortest = *shortest ? 2 * *shortest : MILLISECOND / 64;
        idmap_clear(&merger->latest_intervals);
        profile->intervals.count = 0;
        for (uint32_t i = 0; i < rows; i++)
            add_interval(merger, profile->intervals.items[i]);
    }
}

void merge_interval(struct merger *merger, struct interval interval) {
    add_interval(merger, interval);
    merger_keep_to_limit(merger);
}

void merge_durations(struct merger *merger, struct duration_count row) {
    struct profile *profile = merger->profile;
    const uint32_t known_rows = profile->durations.count,
                   at = INTERN_BY(merger, durations, row, offsetof(struct duration_count, count));
    if (at != known_rows && !profile->out_of_memory)
        profile->durations.items[at].count = saturated_sum(profile->durations.items[at].count, row.count);
}

void merger_keep_to_limit(struct merger *merger) {
    const uint32_t limit = merger->sample_limit;
    if (limit && merger->profile->samples.count >= limit)
        coarsen(merger);
    if (limit && merger->profile->intervals.count >= limit / 4)
        keep_longest_intervals(merger, limit / 8);
}

/* For each table of a piece, maps its rows to those of the merged profile. */
struct row_map {
    uint32_t *strings, *frames, *stacks, *threads, *labels, *events;
};

static struct frame moved_frame(struct frame frame, const struct row_map *to) {
    frame.owner = to->strings[frame.owner];
    frame.name = to->strings[frame.name];
    frame.signature = to->strings[frame.signature];
    return frame;
}

/* Frames that have an address are equal only if that is, since their names or lines are yet to come. */
static void merge_addresses(struct merger *merger, const struct profile *piece, const struct row_map *to) {
    struct profile *profile = merger->profile;
    for (uint32_t i = 0; i < piece->addresses.count; i++) {
        const struct native_address *place = &piece->addresses.items[i];
        struct native_address moved = {place->address, FILE_KERNEL, profile->frames.count};
        if (place->file != FILE_KERNEL) {
            struct native_file file = piece->files.items[place->file];
            file.path = to->strings[file.path];
            moved.file = INTERN_BY(merger, files, file, offsetof(struct native_file, module));
        }
        const uint32_t row = INTERN_BY(merger, addresses, moved, offsetof(struct native_address, frame));
        if (profile->out_of_memory)
            return;
        to->frames[place->frame] = profile->addresses.items[row].frame;
        if (to->frames[place->frame] == moved.frame)
            PROFILE_ADD(profile, frames, moved_frame(piece->frames.items[place->frame], to));
    }
}

static void merge_tables(struct merger *merger, const struct profile *piece, const struct row_map *to) {
    for (uint32_t i = 1; i < strings_end(&piece->strings); i++)
        to->strings[i] = merge_text(merger, profile_text(piece, i));
    merge_addresses(merger, piece, to);
    for (uint32_t i = 1; i < piece->frames.count; i++)
        if (!to->frames[i])
            to->frames[i] = merge_frame(merger, moved_frame(piece->frames.items[i], to));
    for (uint32_t i = 1; i < piece->stacks.count; i++) {
        const struct stack *stack = &piece->stacks.items[i];
        to->stacks[i] = merge_stack(merger, to->stacks[stack->caller], to->frames[stack->frame]);
    }
    for (uint32_t i = 1; i < piece->threads.count; i++) {
        struct thread thread = piece->threads.items[i];
        thread.name = to->strings[thread.name];
        to->threads[i] = merge_thread(merger, thread);
    }
    to->labels[0] = merger->outer_labels;
    for (uint32_t i = 1; i < piece->labels.count; i++) {
        const struct label *label = &piece->labels.items[i];
        to->labels[i] =
            merge_label(merger, (struct label){to->labels[label->previous], to->strings[label->key],
                                               to->strings[label->value]});
    }
    for (uint32_t i = 0; i < piece->events.count; i++) {
        struct event event = piece->events.items[i];
        event.name = to->strings[event.name];
        event.engine = to->strings[event.engine];
        to->events[i] = merge_event(merger, event);
    }
}

static void merge_intervals_series_and_facts(struct merger *merger, const struct profile *piece,
                                             const struct row_map *to) {
    for (uint32_t i = 0; i < piece->intervals.count; i++) {
        const struct interval *row = &piece->intervals.items[i];
        merge_interval(merger, (struct interval){to->strings[row->kind], to->strings[row->name],
                                                 to->threads[row->thread], to->threads[row->holder],
                                                 to->labels[row->labels], to->stacks[row->stack], row->start,
                                                 row->duration, row->cpu});
    }
    for (uint32_t i = 0; i < piece->durations.count; i++) {
        const struct duration_count *row = &piece->durations.items[i];
        merge_durations(merger, (struct duration_count){to->strings[row->kind], to->strings[row->name],
                                                        row->outcome, row->duration, row->count});
    }
    for (uint32_t i = 0; i < piece->series.count; i++) {
        const struct series_point *row = &piece->series.items[i];
        PROFILE_ADD(merger->profile, series,
                    (struct series_point){to->strings[row->name], to->strings[row->unit],
                                          to->threads[row->thread], to->labels[row->labels], row->time,
                                          row->value});
    }
    for (uint32_t i = 0; i < piece->facts.count; i++) {
        const struct fact *row = &piece->facts.items[i];
        merge_fact(merger,
                   (struct fact){to->labels[row->labels], to->strings[row->key], to->strings[row->value]});
    }
}

/* Processes use the same addresses, so all but the first are told apart by the top bits. */
static uint64_t moved_address(const struct merger *merger, uint64_t address) {
    return address && merger->outer_labels
               ? address ^ (uint64_t)((merger->outer_labels - 1) % (1U << 15)) << 48
               : address;
}

bool profile_merge(struct merger *merger, const struct profile *piece) {
    merger->profile->pid =
        !merger->profile->events.count || merger->profile->pid == piece->pid ? piece->pid : 0;
    merger->profile->threads_asked |= piece->threads_asked;
    struct row_map to;
    to.strings = calloc((size_t)strings_end(&piece->strings) + piece->frames.count + piece->stacks.count +
                            piece->threads.count + piece->labels.count + piece->events.count,
                        sizeof(uint32_t));
    merger->profile->out_of_memory |= !to.strings;
    if (!to.strings)
        return false;
    to.frames = to.strings + strings_end(&piece->strings);
    to.stacks = to.frames + piece->frames.count;
    to.threads = to.stacks + piece->stacks.count;
    to.labels = to.threads + piece->threads.count;
    to.events = to.labels + piece->labels.count;
    merge_times(merger, piece->times);
    merge_tables(merger, piece, &to);
    merge_intervals_series_and_facts(merger, piece, &to);
    for (uint32_t i = 0; i < piece->samples.count; i++) {
        struct sample sample = piece->samples.items[i];
        sample.event = to.events[sample.event];
        sample.thread = to.threads[sample.thread];
        sample.holder = to.threads[sample.holder];
        sample.labels = to.labels[sample.labels];
        sample.stack = to.stacks[sample.stack];
        sample.address = moved_address(merger, sample.address);
        merge_sample(merger, sample);
    }
    for (uint32_t i = 0; i < piece->frees.count; i++)
        PROFILE_ADD(merger->profile, frees,
                    (struct block_free){moved_address(merger, piece->frees.items[i].address),
                                        piece->frees.items[i].time});
    for (uint32_t i = 0, at = 0; i < piece->user_events.count; i++) {
        const struct user_event *event = &piece->user_events.items[i];
        profile_add_user_event(
            merger->profile,
            (struct user_event){event->time, to.threads[event->thread], to.strings[event->name], event->size},
            event->size ? &piece->user_bytes.items[at] : NULL);
        at += (uint32_t)event->size;
    }
    for (uint32_t i = 0; i < piece->processes.count; i++) {
        struct process_sample process = piece->processes.items[i];
        process.name = to.strings[process.name];
        process.command = to.strings[process.command];
        PROFILE_ADD(merger->profile, processes, process);
    }
    profile_add_jdk_recording(merger->profile, piece->jdk_recording.items, piece->jdk_recording.count);
    for (uint32_t i = 0; i < piece->notes.count; i++)
        merge_note(merger, profile_text(piece, piece->notes.items[i]));
    free(to.strings);
    return !merger->profile->out_of_memory && !merger->profile->strings.out_of_memory;
}

void merger_state_losses(const struct merger *merger, struct profile *profile) {
    profile_state_shortest_interval(profile, merger->shortest_interval);
    profile_state_shortest_interval(profile, merger->shortest_pause);
    if (merger->shortest_pause)
        profile_add_note(profile, "There were too many pauses to keep, so their total lacks the shortest");
}

void merger_finish(struct merger *merger) {
    merger_clear(merger);
    if (merger->profile)
        merger_state_losses(merger, merger->profile);
}

void merger_clear(struct merger *merger) {
    struct row_index *const indexes[] = {
        &merger->frames, &merger->stacks, &merger->threads,   &merger->labels, &merger->samples,
        &merger->notes,  &merger->files,  &merger->addresses, &merger->facts,  &merger->durations};
    for (size_t i = 0; i < COUNT_OF(indexes); i++)
        row_index_clear(indexes[i]);
    idmap_clear(&merger->latest_intervals);
}

#include "profile/slow_calls.h"

#include "profile/call_path.h"
#include "profile/call_ranges.h"
#include "profile/within_calls.h"

#include <stdio.h>
#include <stdlib.h>

const char *const part_names[PART_COUNT] = {
    "running",           "waiting for a processor", "waiting for locks", "in I/O", "sleeping or parked",
    "paused by the JVM", "blocked otherwise",       "unexplained"};

enum { NO_EVENT = -1 };

/* A pause stops a thread at a random place, so all pauses are counted as one place. */
#define PLACE_OF_PAUSES "pause    anywhere, for a collection or another safepoint"

struct search {
    struct slow_calls *found;
    const struct profile *profile;
    const struct call_totals *totals;
    const char *method; /* NULL for a span */
    int event;          /* the wall clock's row, or else the CPU's */
    struct call_ranges slow, all;
    struct idmap place_rows; /* by stack and state; plus one, or 0 for a stack outside the method */
    uint64_t counted;        /* of the present sample */
    bool failed;
};

static int row_of(const struct profile *profile, enum event_id event) {
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile_event_id(profile, i) == event && profile->events.items[i].unit == UNIT_NANOSECONDS)
            return (int)i;
    return NO_EVENT;
}

static enum part part_of(const struct profile *profile, const struct sample *sample) {
    static const enum part by_state[STATE_COUNT] = {
        [STATE_SLEEP] = PART_SLEEP, [STATE_PARK] = PART_SLEEP, [STATE_MONITOR] = PART_LOCKS,
        [STATE_WAIT] = PART_SLEEP,  [STATE_IO] = PART_IO,      [STATE_OTHER] = PART_OTHER,
        [STATE_PAUSE] = PART_PAUSE};
    return sample->state == STATE_PARK && stack_takes_lock(profile, sample->stack) ? PART_LOCKS
                                                                                   : by_state[sample->state];
}

/* NULL if the stack is outside the method. */
static struct call_place *place_of(struct search *search, const struct sample *sample) {
    struct slow_calls *found = search->found;
    const uint64_t key = (uint64_t)sample->stack << 32 | sample->state;
    uint32_t row = 0;
    if (!idmap_get(&search->place_rows, key, &row)) {
        struct writer out = {0};
        writer_printf(&out, "%-8s ", state_name(sample->state ? sample->state : STATE_RUNNING));
        const bool is_inside = call_path_write(search->profile, sample->stack, search->method, &out);
        char *text = writer_take_text(&out);
        row = text && is_inside
                  ? strings_add(&found->texts, sample->state == STATE_PAUSE ? PLACE_OF_PAUSES : text)
                  : 0;
        search->failed |=
            !text ||
            (row > found->places.count && !ARRAY_PUSH(&found->places, (struct call_place){.text = row})) ||
            !idmap_put(&search->place_rows, key, row);
        free(text);
    }
    return row && !search->failed ? &found->places.items[row - 1] : NULL;
}

/* Adds up a call's samples in its parts, which `finish` then scales to its duration. */
static void count_as_slow(const struct sample *part, uint32_t call, void *context) {
    struct search *search = context;
    struct call_place *place = place_of(search, part);
    search->counted += part->value;
    if (!place) /* a tick just beside the call, or a stack that has lost its frames */
        return;
    place->slow += part->value;
    place->samples += part->count;
    if (call < search->found->calls.count) /* work that was handed on takes none of the call's own time */
        search->found->calls.items[call].split.parts[part_of(search->profile, part)] += part->value;
}

static void add_value(const struct sample *part, uint32_t call, void *sum) {
    (void)call;
    *(uint64_t *)sum += part->value;
}

/* A call that is not slow has no interval, but its frame or its label identifies its samples. */
static void count_sample(struct search *search, const struct sample *sample) {
    const enum event_id event = profile_event_id(search->profile, sample->event);
    search->counted = 0;
    call_ranges_cut(&search->slow, sample, event, count_as_slow, search);
    const struct ownership *ownership = &search->slow.ownerships[sample->labels];
    uint64_t inside = 0;
    if (search->method ||
        (ownership->span == search->totals->name && ownership->span && !ownership->handed_from))
        inside = sample->value;
    else
        call_ranges_cut(&search->all, sample, event, add_value, &inside);
    struct call_place *place =
        inside > search->counted && search->found->usual_count ? place_of(search, sample) : NULL;
    if (place)
        place->usual += inside - search->counted;
}

/* The thread's own clock gives the time that it ran. The rest is divided in proportion to the samples, unless
 * there are too few of them for sampling error to explain. */
static struct time_split explain(struct time_split sampled, uint64_t cpu, uint64_t tolerance) {
    struct time_split split = {sampled.duration,
                               {[PART_RUNNING] = cpu < sampled.duration ? cpu : sampled.duration}};
    uint64_t *weights = sampled.parts, sum = 0, left = split.duration - split.parts[PART_RUNNING];
    if (cpu) {
        weights[PART_READY] = weights[PART_RUNNING] > cpu ? weights[PART_RUNNING] - cpu : 0;
        weights[PART_RUNNING] = 0;
    }
    for (enum part part = 0; part < PART_COUNT; part++)
        sum += weights[part];
    const uint64_t shared = sum + tolerance >= left ? left : sum;
    for (enum part part = 0; sum && part < PART_COUNT; part++) {
        const uint64_t share = (uint64_t)((__uint128_t)shared * weights[part] / sum);
        split.parts[part] += share;
        left -= share;
    }
    split.parts[PART_UNKNOWN] = left;
    return split;
}

static int slowest_first(const void *left, const void *right) {
    const struct interval *a = ((const struct slow_call *)left)->interval,
                          *b = ((const struct slow_call *)right)->interval;
    return a->duration != b->duration ? (a->duration < b->duration) - (a->duration > b->duration)
                                      : (a > b) - (a < b);
}

static int most_beyond_usual_first(const void *left, const void *right) {
    const struct call_place *a = left, *b = right;
    const uint64_t ours = a->slow + b->usual, theirs = b->slow + a->usual;
    return ours != theirs ? (ours < theirs) - (ours > theirs) : (a->text > b->text) - (a->text < b->text);
}

/* The average is computed from the sums, in which the sampling error of single calls cancels out. */
static void finish(struct search *search) {
    struct slow_calls *found = search->found;
    const bool has_wall = search->event != NO_EVENT && search->event == row_of(search->profile, EVENT_WALL);
    const uint64_t tolerance = has_wall ? 2 * search->profile->events.items[search->event].interval : 0;
    const uint32_t count = found->calls.count;
    struct time_split sum = {0};
    uint64_t cpu = 0;
    for (struct slow_call *call = found->calls.items; call < found->calls.items + count; call++) {
        if (!has_wall && call->interval->cpu)
            call->split.parts[PART_RUNNING] = 0;
        sum.duration += call->split.duration;
        cpu += call->interval->cpu ? call->interval->cpu : call->split.parts[PART_RUNNING];
        for (enum part part = 0; part < PART_COUNT; part++)
            sum.parts[part] += call->split.parts[part];
        call->split = explain(call->split, call->interval->cpu, tolerance);
    }
    found->average = explain(sum, cpu, tolerance * count);
    found->average.duration /= count;
    for (enum part part = 0; part < PART_COUNT; part++)
        found->average.parts[part] /= count;
    for (struct call_place *place = found->places.items;
         place && place < found->places.items + found->places.count; place++) {
        place->slow /= count;
        place->usual /= found->usual_count ? found->usual_count : 1;
    }
    qsort(found->calls.items, count, sizeof *found->calls.items, slowest_first);
    if (found->places.count)
        qsort(found->places.items, found->places.count, sizeof *found->places.items, most_beyond_usual_first);
}

/* Of calls within each other, only the outermost counts. */
static void list_calls(struct search *search, uint64_t shortest) {
    const struct profile *profile = search->profile;
    for (uint32_t i = 0; i < profile->intervals.count; i++) {
        const struct interval *interval = &profile->intervals.items[i];
        if (interval->kind != search->totals->kind || interval->name != search->totals->name)
            continue;
        call_ranges_add(&search->all, interval, i);
        if (interval->duration >= shortest)
            call_ranges_add(&search->slow, interval, i);
    }
    call_ranges_sort(&search->all);
    call_ranges_sort(&search->slow);
    for (uint32_t i = 0; i < search->slow.list.count && !search->failed; i++) {
        const struct interval *interval = &profile->intervals.items[search->slow.list.items[i].call];
        search->slow.list.items[i].call = i;
        search->failed = !ARRAY_PUSH(&search->found->calls,
                                     (struct slow_call){interval, {.duration = interval->duration}});
    }
    call_ranges_add_handed_work(&search->all);
    call_ranges_add_handed_work(&search->slow);
    search->failed |= search->slow.out_of_memory || search->all.out_of_memory;
}

bool slow_calls_find(struct slow_calls *found, const struct profile *profile,
                     const struct call_totals *totals) {
    *found = (struct slow_calls){0};
    const bool is_method = event_named(profile_text(profile, totals->kind)) == EVENT_TRACE,
               is_selection = profile_fact(profile, FACT_SELECTION) != NULL;
    const int wall = row_of(profile, EVENT_WALL), trace = row_of(profile, EVENT_TRACE);
    const bool has_threshold =
        is_selection || (is_method && trace != NO_EVENT && profile->events.items[trace].interval);
    struct search search = {found,
                            profile,
                            totals,
                            is_method ? profile_text(profile, totals->name) : NULL,
                            wall != NO_EVENT ? wall : row_of(profile, EVENT_CPU),
                            call_ranges_new(profile),
                            .all = call_ranges_new(profile)};
    list_calls(&search, has_threshold ? 0 : totals->p99 - totals->p99 / 100);
    found->usual_count =
        totals->count > found->calls.count && !is_selection ? totals->count - found->calls.count : 0;
    for (uint32_t i = 0; i < profile->samples.count && found->calls.count && !search.failed; i++)
        if ((int)profile->samples.items[i].event == search.event)
            count_sample(&search, &profile->samples.items[i]);
    if (found->calls.count && !search.failed)
        finish(&search);
    call_ranges_clear(&search.slow);
    call_ranges_clear(&search.all);
    idmap_clear(&search.place_rows);
    return !search.failed && !found->texts.out_of_memory;
}

void slow_calls_clear(struct slow_calls *found) {
    ARRAY_FREE(&found->calls);
    ARRAY_FREE(&found->places);
    strings_clear(&found->texts);
}

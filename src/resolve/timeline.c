#include "resolve/timeline.h"

#include "base/clock.h"
#include "sigsafe/random.h"

#include <stdlib.h>

enum { FEWEST_ROWS = 1 << 12, MOST_ROWS = 1 << 21, MEMORY_PER_ROW = 1 << 10 };

struct timeline *timeline_new(bool timed, uint64_t memory_limit) {
    const uint64_t rows = memory_limit / MEMORY_PER_ROW;
    struct timeline *timeline = calloc(1, sizeof *timeline);
    if (timeline)
        timeline->merger = (struct merger){.profile = &timeline->rows,
                                           .grain = timed ? 0 : GRAIN_UNTIMED,
                                           .shortest_wait = MILLISECOND,
                                           .sample_limit = rows < FEWEST_ROWS ? FEWEST_ROWS
                                                           : rows > MOST_ROWS ? MOST_ROWS
                                                                              : (uint32_t)rows};
    return timeline;
}

void timeline_free(struct timeline *timeline_or_null) {
    if (timeline_or_null)
        timeline_empty(timeline_or_null);
    free(timeline_or_null);
}

void timeline_keep_times(struct timeline *timeline) {
    if (timeline->merger.grain == GRAIN_UNTIMED)
        merger_set_grain(&timeline->merger, 0);
}

static bool add_row(struct timeline *timeline, struct sample row) {
    merge_times(&timeline->merger, (struct profile_times){.start = row.time});
    merge_sample(&timeline->merger, row);
    const bool added = !timeline->rows.out_of_memory;
    timeline->rows.out_of_memory = timeline->merger.samples.out_of_memory = false;
    return added;
}

bool timeline_add(struct timeline *timeline, uint32_t entry, struct timed_amount amount) {
    return add_row(
        timeline,
        (struct sample){.stack = entry, .time = amount.time, .count = amount.count, .value = amount.value});
}

bool timeline_add_block(struct timeline *timeline, struct block_event event) {
    if (!event.entry)
        return ARRAY_PUSH(&timeline->rows.frees, (struct block_free){event.address, event.time});
    return add_row(timeline, (struct sample){.stack = event.entry,
                                             .time = event.time,
                                             .address = event.address,
                                             .count = 1,
                                             .value = event.value});
}

struct interval interval_of_amount(uint32_t entry, struct timed_amount amount) {
    const uint64_t cpu = (uint64_t)((__uint128_t)amount.value * (amount.cpu_share - 1U) / (WHOLE_SHARE - 1));
    return (struct interval){.stack = entry,
                             .start = amount.time,
                             .duration = amount.value,
                             .cpu = !amount.cpu_share ? 0
                                    : cpu             ? cpu
                                                      : 1};
}

static void add_interval(struct timeline *timeline, const char *kind, struct interval interval) {
    interval.kind = merge_text(&timeline->merger, kind);
    merge_interval(&timeline->merger, interval);
}

void timeline_add_interval(struct timeline *timeline, enum event_id event, uint32_t entry,
                           struct timed_amount amount) {
    /* The summary needs pauses and holders also in a run without times. */
    if (timeline->merger.grain != GRAIN_UNTIMED || event_is_pause(event) || event == EVENT_HOLDER)
        add_interval(timeline, event_types[event].name, interval_of_amount(entry, amount));
    timeline->rows.out_of_memory = false;
}

bool timeline_add_all(struct timeline *timeline, const struct timeline *from) {
    for (uint32_t i = 0; i < from->rows.samples.count; i++)
        if (!add_row(timeline, from->rows.samples.items[i]))
            return false;
    for (uint32_t i = 0; i < from->rows.frees.count; i++)
        PROFILE_ADD(&timeline->rows, frees, from->rows.frees.items[i]);
    if (timeline->merger.shortest_interval < from->merger.shortest_interval)
        timeline->merger.shortest_interval = from->merger.shortest_interval;
    if (timeline->merger.shortest_pause < from->merger.shortest_pause)
        timeline->merger.shortest_pause = from->merger.shortest_pause;
    for (uint32_t i = 0; i < from->rows.intervals.count; i++)
        add_interval(timeline, profile_text(&from->rows, from->rows.intervals.items[i].kind),
                     from->rows.intervals.items[i]);
    return !timeline->rows.out_of_memory;
}

void timeline_empty(struct timeline *timeline) {
    merger_clear(&timeline->merger);
    ARRAY_FREE(&timeline->rows.samples);
    ARRAY_FREE(&timeline->rows.intervals);
    ARRAY_FREE(&timeline->rows.frees);
    strings_clear(&timeline->rows.strings);
    timeline->merger.shortest_interval = timeline->merger.shortest_pause = 0;
    timeline->rows = (struct profile){0};
    timeline->merger.grain = timeline->merger.grain == GRAIN_UNTIMED ? GRAIN_UNTIMED : 0;
}

/* Stratified sampling: the values are laid end to end and cut into equal parts, and each part goes to the
 * sample at a random place in it. A fixed place could stay in step with a program that repeats itself. */
bool rate_limit_thin(held_samples *held, uint64_t allowed) {
    uint64_t count = 0, total = 0;
    for (uint32_t i = 0; i < held->count; i++) {
        count += held->items[i].amount.count;
        total += held->items[i].amount.value;
    }
    if (count <= allowed)
        return false;
    uint32_t kept = 0, next = 0;
    struct held_sample present = {0};
    uint64_t passed = 0; /* the values of the samples before `next` */
    for (uint64_t start = 0, size; start < total; start += size, allowed--) {
        size = (total - start - 1) / allowed + 1;
        const uint64_t place = start + random_below(size);
        const bool is_new = passed <= place;
        for (; passed <= place; passed += present.amount.value)
            present = held->items[next++];
        if (is_new)
            held->items[kept++] = (struct held_sample){present.entry, {.time = present.amount.time}};
        struct timed_amount *chosen = &held->items[kept - 1].amount;
        chosen->count += !chosen->count || chosen->count < present.amount.count;
        chosen->value += size;
    }
    held->count = kept;
    return true;
}

#include "profile/call_ranges.h"

#include "profile/frame_name.h"

#include <stdlib.h>

enum owner_kind { BY_THREAD_ID, BY_VIRTUAL_THREAD, BY_HANDOVER };

struct call_ranges call_ranges_new(const struct profile *profile) {
    struct ownership *all = calloc(profile->labels.count, sizeof *all);
    for (uint32_t i = 1; all && i < profile->labels.count; i++) {
        const struct label *label = &profile->labels.items[i];
        const char *key = profile_text(profile, label->key);
        all[i] = all[label->previous];
        uint32_t *member = label_is_process(profile, label)         ? &all[i].process
                           : strcmp(key, LABEL_VIRTUAL_THREAD) == 0 ? &all[i].virtual_thread
                           : strcmp(key, LABEL_HANDED_AS) == 0      ? &all[i].handed_as
                           : strcmp(key, LABEL_HANDED_FROM) == 0    ? &all[i].handed_from
                           : strcmp(key, LABEL_SPAN) == 0           ? &all[i].span
                                                                    : NULL;
        if (member)
            *member = label->value;
    }
    return (struct call_ranges){profile, all, .out_of_memory = !all};
}

void call_ranges_clear(struct call_ranges *ranges) {
    free(ranges->ownerships);
    ARRAY_FREE(&ranges->list);
}

/* Returns 0 for an id of 0. */
static uint64_t owner_key(const struct ownership *ownership, enum owner_kind kind, uint32_t id) {
    return id ? ((uint64_t)ownership->process << 2 | kind) << 32 | id : 0;
}

static uint64_t thread_key(const struct call_ranges *ranges, uint32_t thread, uint32_t labels) {
    const struct ownership *ownership = &ranges->ownerships[labels];
    return ownership->virtual_thread
               ? owner_key(ownership, BY_VIRTUAL_THREAD, ownership->virtual_thread)
               : owner_key(ownership, BY_THREAD_ID, ranges->profile->threads.items[thread].id);
}

static uint64_t source_key(const struct call_ranges *ranges, uint32_t labels) {
    return owner_key(&ranges->ownerships[labels], BY_HANDOVER, ranges->ownerships[labels].handed_from);
}

static void add(struct call_ranges *ranges, uint64_t owner, const struct interval *interval, uint32_t call) {
    const struct call_range range = {owner, interval->start,
                                     saturated_sum(interval->start, interval->duration), call};
    ranges->out_of_memory |= !ARRAY_PUSH(&ranges->list, range);
}

bool call_ranges_add(struct call_ranges *ranges, const struct interval *interval, uint32_t call) {
    const uint64_t owner = ranges->out_of_memory ? 0 : thread_key(ranges, interval->thread, interval->labels);
    if (owner)
        add(ranges, owner, interval, call);
    return owner != 0;
}

static int outermost_first(const void *left, const void *right) {
    const struct call_range *a = left, *b = right;
    if (a->owner != b->owner)
        return a->owner < b->owner ? -1 : 1;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->end < b->end) - (a->end > b->end);
}

void call_ranges_sort(struct call_ranges *ranges) {
    struct call_range *items = ranges->list.items;
    if (!ranges->list.count)
        return;
    qsort(items, ranges->list.count, sizeof *items, outermost_first);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ranges->list.count; i++) {
        struct call_range range = items[i];
        if (kept && items[kept - 1].owner == range.owner && items[kept - 1].end > range.start)
            range.start = items[kept - 1].end;
        if (range.start < range.end)
            items[kept++] = range;
    }
    ranges->list.count = kept;
}

/* Searches the first `count` ranges. Returns the index of the owner's first range that ends after that time,
 * or else of the next owner's first range. */
static uint32_t search(const struct call_ranges *ranges, uint32_t count, uint64_t owner, uint64_t time) {
    uint32_t low = 0;
    while (low < count) {
        const uint32_t middle = low + (count - low) / 2;
        const struct call_range *range = &ranges->list.items[middle];
        if (range->owner < owner || (range->owner == owner && range->end <= time))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool holds(const struct call_ranges *ranges, uint32_t count, uint64_t owner, uint64_t time) {
    const uint32_t at = search(ranges, count, owner, time);
    return at < count && ranges->list.items[at].owner == owner && ranges->list.items[at].start <= time;
}

static bool begins_within(const struct call_ranges *ranges, uint32_t count, const struct interval *interval) {
    return holds(ranges, count, thread_key(ranges, interval->thread, interval->labels), interval->start) ||
           holds(ranges, count, source_key(ranges, interval->labels), interval->start);
}

bool call_ranges_hold(const struct call_ranges *ranges, const struct interval *interval) {
    return !ranges->out_of_memory && begins_within(ranges, ranges->list.count, interval);
}

/* Each round follows the work one thread further. */
void call_ranges_add_handed_work(struct call_ranges *ranges) {
    enum { MOST_ROUNDS = 16 };
    const struct profile *profile = ranges->profile;
    for (uint32_t round = 0, sorted = 0; round < MOST_ROUNDS && sorted != ranges->list.count; round++) {
        sorted = ranges->list.count;
        for (uint32_t i = 0; i < profile->intervals.count && !ranges->out_of_memory; i++) {
            const struct interval *interval = &profile->intervals.items[i];
            const struct ownership *ownership = &ranges->ownerships[interval->labels];
            if (ownership->handed_as && begins_within(ranges, sorted, interval))
                add(ranges, owner_key(ownership, BY_HANDOVER, ownership->handed_as), interval, UINT32_MAX);
        }
        call_ranges_sort(ranges);
    }
}

/* A wall sample has the time of its first tick. The others came about a period apart, give or take one, so a
 * stretch is cut only if it reaches further than that over an edge. */
static struct sample ticks_within(struct sample sample, uint64_t first, const struct call_range *range) {
    const uint64_t period = sample.value / sample.count, last = first + (sample.count - 1) * period;
    const bool begins_inside = first >= range->start;
    if (begins_inside && last <= saturated_sum(range->end, period))
        return sample;
    if (!begins_inside && last < saturated_sum(range->start, period))
        return (struct sample){0};
    const uint64_t before = begins_inside ? 0 : (range->start - first - 1) / period + 1,
                   until_end = (range->end - first - 1) / period + 1;
    sample.time += before * period;
    sample.count = (until_end < sample.count ? until_end : sample.count) - before;
    sample.value = sample.count * period;
    return sample;
}

static struct sample wait_within(struct sample sample, uint64_t first, const struct call_range *range) {
    const uint64_t end = saturated_sum(first, sample.value),
                   from = first > range->start ? first : range->start;
    sample.time += from - first;
    sample.value = (end < range->end ? end : range->end) - from;
    return sample;
}

/* Returns whether it found any part. A sample for many virtual threads has their number as its count, so it
 * does not stand for a stretch of time. */
static bool cut_for(const struct call_ranges *ranges, uint64_t owner, const struct sample *sample,
                    enum event_id event, part_visitor *visit, void *context) {
    const bool is_virtual = ranges->ownerships[sample->labels].virtual_thread != 0,
               has_ticks =
                   event == EVENT_WALL && !is_virtual && sample->count > 1 && sample->value >= sample->count,
               is_wait =
                   event_types[event].has_duration && !is_virtual && sample->count == 1 && sample->value;
    const uint64_t first = saturated_sum(sample->time, ranges->profile->times.grain / 2),
                   end = saturated_sum(first, has_ticks || is_wait ? sample->value : 1);
    bool found = false;
    for (uint32_t at = search(ranges, ranges->list.count, owner, first); at < ranges->list.count; at++) {
        const struct call_range *range = &ranges->list.items[at];
        if (range->owner != owner || range->start >= end)
            break;
        const struct sample part = has_ticks ? ticks_within(*sample, first, range)
                                   : is_wait ? wait_within(*sample, first, range)
                                             : *sample;
        if (part.count || part.value) {
            visit(&part, range->call, context);
            found = true;
        }
        if (part.value == sample->value && found)
            break;
    }
    return found;
}

void call_ranges_cut(const struct call_ranges *ranges, const struct sample *sample, enum event_id event,
                     part_visitor *visit, void *context) {
    if (sample->time && !ranges->out_of_memory &&
        !cut_for(ranges, thread_key(ranges, sample->thread, sample->labels), sample, event, visit, context))
        cut_for(ranges, source_key(ranges, sample->labels), sample, event, visit, context);
}

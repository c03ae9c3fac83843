#include "profile/calls.h"

#include "profile/frame_name.h"

#include <stdlib.h>

enum call_outcome call_outcome(const struct profile *profile, uint32_t stack) {
    const char *leaf = profile_text(profile, top_frame_of(profile, stack)->name);
    return strcmp(leaf, NAME_THREW) == 0        ? OUTCOME_THREW
           : strcmp(leaf, NAME_UNFINISHED) == 0 ? OUTCOME_UNFINISHED
                                                : OUTCOME_RETURNED;
}

uint32_t call_name(struct profile *profile, uint32_t stack) {
    const uint32_t top = call_outcome(profile, stack) ? profile->stacks.items[stack].caller : stack;
    char *text = frame_name(profile, top_frame_of(profile, top), &(struct name_style){.dotted = true});
    profile->out_of_memory |= !text;
    const uint32_t name = text ? strings_add(&profile->strings, text) : 0;
    free(text);
    return name;
}

bool frame_is_of_call(const struct profile *profile, const struct frame *frame, const char *name) {
    for (const char *at = profile_text(profile, frame->owner); *at; at++, name++)
        if (*name != (*at == '/' ? '.' : *at))
            return false;
    return *name == '.' && strcmp(name + 1, profile_text(profile, frame->name)) == 0;
}

#define KEEP_IF(table, condition)                                                                            \
    do {                                                                                                     \
        uint32_t kept = 0;                                                                                   \
        for (uint32_t i = 0; i < profile->table.count; i++) {                                                \
            const __typeof__(*profile->table.items) row = profile->table.items[i];                           \
            if (condition)                                                                                   \
                profile->table.items[kept++] = row;                                                          \
        }                                                                                                    \
        profile->table.count = kept;                                                                         \
    } while (false)

void profile_drop_unfinished_calls(struct profile *profile) {
    KEEP_IF(samples, call_outcome(profile, row.stack) != OUTCOME_UNFINISHED);
    KEEP_IF(intervals, call_outcome(profile, row.stack) != OUTCOME_UNFINISHED);
    KEEP_IF(durations, row.outcome != OUTCOME_UNFINISHED);
}

static int by_name_and_duration(const void *left, const void *right) {
    const struct duration_count *a = left, *b = right;
    const int order = memcmp(a, b, offsetof(struct duration_count, outcome));
    return order ? order : (a->duration > b->duration) - (a->duration < b->duration);
}

static int most_time_first(const void *left, const void *right) {
    const struct call_totals *a = left, *b = right;
    return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
                              : (a->name > b->name) - (a->name < b->name);
}

/* Returns the duration at a percentile, which is given in thousandths. */
static uint64_t percentile(const struct duration_count *row, uint64_t count, unsigned thousandths) {
    const uint64_t rank = (uint64_t)(((__uint128_t)count * thousandths + 999) / 1000);
    for (uint64_t passed = row->count; passed < rank; passed = saturated_sum(passed, row->count))
        row++;
    return row->duration;
}

static struct call_totals add_up(const struct duration_count *first, const struct duration_count *end) {
    struct call_totals totals = {first->kind, first->name, .longest = end[-1].duration};
    for (const struct duration_count *row = first; row < end; row++) {
        totals.count = saturated_sum(totals.count, row->count);
        totals.by_outcome[row->outcome] += row->count;
        totals.time += row->count * row->duration;
    }
    totals.p50 = percentile(first, totals.count, 500);
    totals.p90 = percentile(first, totals.count, 900);
    totals.p99 = percentile(first, totals.count, 990);
    totals.p999 = percentile(first, totals.count, 999);
    return totals;
}

bool calls_add_up(const struct profile *profile, call_totals_list *totals) {
    const size_t count = profile->durations.count;
    if (!count)
        return true;
    struct duration_count *rows = malloc(count * sizeof *rows);
    if (!rows)
        return false;
    qsort(memcpy(rows, profile->durations.items, count * sizeof *rows), count, sizeof *rows,
          by_name_and_duration);
    bool complete = true;
    for (const struct duration_count *first = rows, *end = rows; complete && first < rows + count;
         first = end) {
        while (end < rows + count && end->kind == first->kind && end->name == first->name)
            end++;
        complete = ARRAY_PUSH(totals, add_up(first, end));
    }
    free(rows);
    if (complete)
        qsort(totals->items, totals->count, sizeof *totals->items, most_time_first);
    return complete;
}

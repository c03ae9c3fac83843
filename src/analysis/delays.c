#include "analysis/delays.h"

#include "base/gauges.h"
#include "base/hash_table.h"
#include "base/text.h"
#include "profile/call_path.h"
#include "profile/frame_name.h"

#include <stdlib.h>

struct pause_totals pauses_add_up(const struct profile *profile) {
    const struct interval *all = profile->intervals.items;
    struct pause_totals totals = {0};
    for (uint32_t i = 0; i < profile->intervals.count; i++)
        if ((!totals.longest || all[i].duration > totals.longest->duration) &&
            event_is_pause(interval_event(profile, &all[i])))
            totals.longest = &all[i];
    for (uint32_t i = 0; totals.longest && i < profile->intervals.count; i++) {
        const enum event_id event = interval_event(profile, &all[i]);
        if (!event_is_pause(event) || all[i].labels != totals.longest->labels)
            continue;
        totals.count++;
        totals.time = saturated_sum(totals.time, all[i].duration);
        totals.of_collector += event == EVENT_GC ? all[i].duration : 0;
    }
    return totals;
}

struct throttling throttling_add_up(const struct profile *profile) {
    const struct series_point *all = profile->series.items, *worst = NULL;
    for (uint32_t i = 0; i < profile->series.count; i++)
        if ((!worst || all[i].value > worst->value) &&
            gauge_named(profile_text(profile, all[i].name)) == GAUGE_THROTTLED)
            worst = &all[i];
    struct throttling totals = {.labels = worst ? worst->labels : 0};
    for (uint32_t i = 0; worst && i < profile->series.count; i++) {
        const enum gauge gauge =
            all[i].labels == worst->labels ? gauge_named(profile_text(profile, all[i].name)) : GAUGES;
        totals.time = saturated_sum(totals.time, gauge == GAUGE_THROTTLED ? all[i].value : 0);
        totals.quota = gauge == GAUGE_QUOTA ? all[i].value : totals.quota;
    }
    return totals;
}

static uint32_t describe(struct strings *texts, const struct profile *profile,
                         const struct interval *interval, bool is_holder) {
    struct writer out = {0};
    char *thread = is_holder || !interval->thread
                       ? NULL
                       : thread_name(profile, &profile->threads.items[interval->thread], "");
    writer_printf(&out, "%-8s ",
                  is_holder ? profile_text(profile, interval->name)
                  : thread  ? thread
                            : "(not seen)");
    if (interval->stack)
        call_path_write(profile, interval->stack, NULL, &out);
    char *text = writer_take_text(&out);
    if (text)
        text_make_one_line(text);
    const uint32_t id = text ? strings_add(texts, text) : 0;
    free(thread);
    free(text);
    return id;
}

/* Until they are sorted, the places are in the order of their texts. `known` has a text for each stack, and
 * each thread or state. */
static bool add(struct awaited_threads *found, struct idmap *known, const struct profile *profile,
                const struct interval *interval, bool is_holder) {
    const uint64_t key = (uint64_t)interval->stack << 32 | (is_holder ? interval->name : interval->thread);
    uint32_t text = 0;
    if (!idmap_get(known, key, &text)) {
        text = describe(&found->texts, profile, interval, is_holder);
        if (!text || !idmap_put(known, key, text) ||
            (text > found->places.count && !ARRAY_PUSH(&found->places, (struct awaited_place){text, 0})))
            return false;
    }
    if (found->places.items)
        found->places.items[text - 1].time += interval->duration;
    found->count++;
    found->time += interval->duration;
    found->longest = interval->duration > found->longest ? interval->duration : found->longest;
    return true;
}

/* Places without a stack come last. */
static int longest_first(const void *left, const void *right, void *texts) {
    const struct awaited_place *a = left, *b = right;
    const int order = ends_with(strings_get(texts, a->text), NAME_NOT_SAMPLED) -
                      ends_with(strings_get(texts, b->text), NAME_NOT_SAMPLED);
    if (order)
        return order;
    return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
                              : (a->text > b->text) - (a->text < b->text);
}

bool awaited_threads_find(struct awaited_threads *found, const struct profile *profile, enum event_id event) {
    enum { LEAST_PART_IN = 100 };
    *found = (struct awaited_threads){0};
    struct idmap known = {0};
    bool complete = true;
    for (uint32_t i = 0; i < profile->intervals.count && complete; i++)
        if (interval_event(profile, &profile->intervals.items[i]) == event)
            complete = add(found, &known, profile, &profile->intervals.items[i], event == EVENT_HOLDER);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < found->places.count; i++)
        if (found->places.items[i].time > found->time / LEAST_PART_IN)
            found->places.items[kept++] = found->places.items[i];
    found->places.count = kept;
    if (kept)
        qsort_r(found->places.items, kept, sizeof *found->places.items, longest_first, &found->texts);
    idmap_clear(&known);
    return complete;
}

void awaited_threads_clear(struct awaited_threads *found) {
    strings_clear(&found->texts);
    ARRAY_FREE(&found->places);
}

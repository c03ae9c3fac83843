#include "analysis/explained_calls.h"

enum { LEAST_PART_IN = 100, FEWEST_SAMPLES = 3 };

/* The histogram of durations is accurate to 1%, while an interval is exact. */
static uint64_t exact_longest(const struct profile *profile, const struct call_totals *totals) {
    uint64_t longest = 0;
    for (uint32_t i = 0; i < profile->intervals.count; i++) {
        const struct interval *interval = &profile->intervals.items[i];
        if (interval->kind == totals->kind && interval->name == totals->name && interval->duration > longest)
            longest = interval->duration;
    }
    return longest >= totals->longest - totals->longest / 100 ? longest : totals->longest;
}

static struct call_totals with_exact_longest(const struct profile *profile, struct call_totals totals) {
    const uint64_t longest = exact_longest(profile, &totals);
    uint64_t *const percentiles[] = {&totals.p50, &totals.p90, &totals.p99, &totals.p999};
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        *percentiles[i] = *percentiles[i] < totals.longest ? *percentiles[i] : longest;
    totals.longest = longest;
    return totals;
}

static void keep_places_that_stand_out(struct slow_calls *slow) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < slow->places.count; i++) {
        const struct call_place place = slow->places.items[i];
        if (place.slow > place.usual + slow->average.duration / LEAST_PART_IN &&
            place.samples >= FEWEST_SAMPLES)
            slow->places.items[kept++] = place;
    }
    slow->places.count = kept;
}

/* Other tools' files have no counts of durations. */
static bool name_slowest(const struct profile *profile, call_totals_list *list) {
    const struct interval *slowest = NULL;
    for (uint32_t i = 0; i < profile->intervals.count; i++) {
        const struct interval *interval = &profile->intervals.items[i];
        if ((!slowest || interval->duration > slowest->duration) && interval_is_call(profile, interval))
            slowest = interval;
    }
    return !slowest || ARRAY_PUSH(list, (struct call_totals){.kind = slowest->kind, .name = slowest->name});
}

bool explained_calls_find(struct explained_calls *found, const struct profile *profile,
                          uint32_t most_explained) {
    *found = (struct explained_calls){0};
    call_totals_list list = {0};
    bool complete = calls_add_up(profile, &list) && (list.count || name_slowest(profile, &list));
    for (uint32_t explained = 0; complete && found->count < list.count && found->count < MOST_CALL_NAMES;
         found->count++) {
        struct explained_name *name = &found->names[found->count];
        const struct call_totals *totals = &list.items[found->count];
        name->totals = with_exact_longest(profile, *totals);
        complete = explained == most_explained || slow_calls_find(&name->slow, profile, totals);
        keep_places_that_stand_out(&name->slow);
        explained += name->slow.calls.count != 0;
    }
    found->left_out = list.count - found->count;
    ARRAY_FREE(&list);
    return complete;
}

void explained_calls_clear(struct explained_calls *found) {
    for (uint32_t i = 0; i < found->count; i++)
        slow_calls_clear(&found->names[i].slow);
}

const char *interval_label(const struct profile *profile, const struct interval *interval, const char *key) {
    for (uint32_t at = interval->labels; at; at = profile->labels.items[at].previous)
        if (strcmp(profile_text(profile, profile->labels.items[at].key), key) == 0)
            return profile_text(profile, profile->labels.items[at].value);
    return "";
}

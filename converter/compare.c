/* docs/report.md explains the method. */
#include "converter/compare.h"

#include "analysis/breakdown.h"

#include <math.h>
#include <stdlib.h>

/* --fail-above checks only the methods that have this share of the total. */
#define LEAST_GATED_SHARE 0.05
/* It checks waiting for locks only from this share of the run's length. Less than that varies by chance. */
#define LEAST_GATED_WAITING 0.01
#define LEAST_LISTED_SHARE 0.005
/* For all the tests of one comparison together. */
#define CHANCE_OF_FALSE_ALARM 0.015
/* The relative standard deviation that is assumed between two runs of the same code. */
#define RUN_TO_RUN 0.03

struct sums {
    double value, squares, variance;
};

struct method_sums {
    struct sums sides[SIDES];
    bool is_java, is_note, has_own_part;
};

struct event_sums {
    struct sums total[SIDES];
    ARRAY(struct method_sums) methods; /* by name */
    uint32_t found[SIDES];             /* the number of runs that have the event */
    bool has_java, is_negligible;
};

static void add_run(struct sums *sums, double value, double variance) {
    *sums = (struct sums){sums->value + value, sums->squares + value * value, sums->variance + variance};
}

static bool add_breakdown(struct comparison *comparison, struct event_sums *sums, enum side side,
                          const struct breakdown *breakdown) {
    const struct amount total = breakdown->nodes.items->total;
    add_run(&sums->total[side], total.value, total.variance);
    for (uint32_t i = 1; i < strings_end(&breakdown->names); i++) {
        const struct method_sum *method = &breakdown->methods[i];
        if (method->total.value <= 0 || (method->kind == KIND_NOTE && method->self.value <= 0))
            continue;
        const uint32_t name = strings_add(&comparison->names, breakdown_name(breakdown, i));
        while (sums->methods.count <= name)
            if (!ARRAY_PUSH(&sums->methods, (struct method_sums){0}))
                return false;
        struct method_sums *sum = &sums->methods.items[name];
        const double share = method->total.value / total.value;
        if (comparison->in_shares)
            add_run(&sum->sides[side], share,
                    method->total.variance / total.value / total.value * fmax(0, 1 - share));
        else
            add_run(&sum->sides[side], method->total.value, method->total.variance);
        sums->has_java |= sum->is_java |= kind_is_java(method->kind);
        sum->is_note |= method->kind == KIND_NOTE || method->kind == KIND_MARKER;
        sum->has_own_part |= !method->passes_on;
    }
    return true;
}

static bool add_profile(struct comparison *comparison, struct event_sums *sums, enum side side,
                        const struct profile *profile, const struct compared_event *event,
                        struct name_style style) {
    struct stack_roles roles;
    bool whole = stack_roles_find(&roles, profile);
    for (uint32_t i = 0; whole && i < profile->events.count; i++) {
        if (strcmp(profile_text(profile, profile->events.items[i].name),
                   strings_get(&comparison->names, event->name)) != 0 ||
            profile->events.items[i].unit != event->unit)
            continue;
        struct breakdown breakdown;
        whole = breakdown_build(&breakdown, &roles, i, style) &&
                add_breakdown(comparison, sums, side, &breakdown);
        breakdown_clear(&breakdown);
        sums->found[side]++;
    }
    stack_roles_clear(&roles);
    return whole;
}

/* Returns the threshold, in standard deviations, at which that many tests have CHANCE_OF_FALSE_ALARM. */
static double deviations_for(uint32_t tests) {
    double low = 0, high = 10;
    while (high - low > 1e-3)
        *(erfc((low + high) / 2 / M_SQRT2) / 2 * tests > CHANCE_OF_FALSE_ALARM ? &low : &high) =
            (low + high) / 2;
    return high;
}

/* Student's t at 1%, since the spread of a few runs is itself uncertain. */
static double deviations_for_spread(uint32_t freedom) {
    static const double by_freedom[] = {0, 31.82, 6.96, 4.54, 3.75, 3.36, 3.14, 3.0, 2.9, 2.82, 2.76};
    return freedom < COUNT_OF(by_freedom) ? by_freedom[freedom] : 2.33 + 4.4 / freedom;
}

/* A side with only one run is assumed to have the other side's spread. */
static struct change change_of(const struct comparison *comparison, const struct sums sides[SIDES],
                               double deviations) {
    struct change change = {0};
    double sampling = 0, assumed = 0, spreads[SIDES] = {0}, spread = 0;
    for (enum side side = BEFORE; side < SIDES; side++) {
        const double runs = comparison->sides[side].runs,
                     mean = change.means[side] = sides[side].value / runs;
        sampling += sides[side].variance / runs / runs;
        assumed += RUN_TO_RUN * RUN_TO_RUN * mean * mean / runs;
        spreads[side] = runs > 1 ? fmax(0, sides[side].squares - runs * mean * mean) / (runs - 1) : 0;
    }
    for (enum side side = BEFORE; side < SIDES; side++)
        spread += spreads[comparison->sides[side].runs > 1 ? side : SIDES - 1 - side] /
                  comparison->sides[side].runs;
    const uint32_t freedom = comparison->sides[BEFORE].runs + comparison->sides[AFTER].runs - 2;
    change.sampling = sqrt(sampling);
    change.noise = fmax(deviations * sqrt(sampling + assumed),
                        fmax(deviations, deviations_for_spread(freedom)) * sqrt(spread));
    return change;
}

static double share_in(const struct comparison *comparison, const struct event_sums *sums,
                       const struct method_sums *method, enum side side) {
    return share_of(method->sides[side].value,
                    comparison->in_shares ? comparison->sides[side].runs : sums->total[side].value);
}

static bool is_listed(const struct comparison *comparison, const struct event_sums *sums,
                      const struct method_sums *method) {
    return fmax(share_in(comparison, sums, method, BEFORE), share_in(comparison, sums, method, AFTER)) >=
           LEAST_LISTED_SHARE;
}

/* Whether --fail-above checks it. The JVM's own work varies too much, so it counts only in the total. */
static bool is_gated(const struct comparison *comparison, const struct event_sums *sums,
                     const struct method_sums *method) {
    return share_in(comparison, sums, method, AFTER) >= LEAST_GATED_SHARE && !sums->is_negligible &&
           !method->is_note && (method->is_java || !sums->has_java);
}

static bool fails(const struct comparison *comparison, const struct change *change) {
    return comparison->has_limit && change->is_gated &&
           change->means[AFTER] > change->means[BEFORE] * (1 + comparison->limit) &&
           change_exceeds_noise(change);
}

static int surest_first(const void *left, const void *right, void *names) {
    const struct change *a = left, *b = right;
    const double keys[][2] = {{a->fails, b->fails},
                              {change_exceeds_noise(a), change_exceeds_noise(b)},
                              {change_exceeds_noise(a) ? share_of(change_size(a), a->noise) : 0,
                               change_exceeds_noise(b) ? share_of(change_size(b), b->noise) : 0},
                              {a->means[BEFORE] + a->means[AFTER], b->means[BEFORE] + b->means[AFTER]},
                              {b->passes_on, a->passes_on}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? 1 : -1;
    return strcmp(strings_get(names, a->name), strings_get(names, b->name));
}

/* By how much a method with a tenth of the total must grow to exceed the noise. A method that grows gets more
 * samples, and so more variance, which makes the equation quadratic. */
static double least_growth(const struct change *total, double deviations) {
    const double mean = (total->means[BEFORE] + total->means[AFTER]) / 2,
                 square = 10 * pow(deviations * share_of(total->sampling, mean), 2);
    return square / 4 + sqrt(square * square / 16 + square);
}

/* A method whose time is nearly all in one callee is not counted as a separate test. */
static bool list_changes(struct comparison *comparison, const struct event_sums *sums,
                         struct compared_event *event, uint32_t events) {
    uint32_t gated = 1, listed = 1;
    for (const struct method_sums *method = sums->methods.items; method != ARRAY_END(&sums->methods);
         method++) {
        gated += method->has_own_part && is_gated(comparison, sums, method);
        listed += method->has_own_part && is_listed(comparison, sums, method);
    }
    const double for_gated = deviations_for(gated * events), for_others = deviations_for(2 * listed * events);
    event->total = change_of(comparison, sums->total, for_gated);
    event->total.is_gated = !comparison->in_shares && !sums->is_negligible;
    comparison->fails |= event->total.fails = fails(comparison, &event->total);
    event->least_growth = least_growth(&event->total, for_gated);
    for (uint32_t name = 1; name < sums->methods.count; name++) {
        const struct method_sums *method = &sums->methods.items[name];
        if (!is_listed(comparison, sums, method))
            continue;
        struct change change =
            change_of(comparison, method->sides, is_gated(comparison, sums, method) ? for_gated : for_others);
        change.name = name;
        change.passes_on = !method->has_own_part;
        change.is_gated = is_gated(comparison, sums, method);
        comparison->fails |= change.fails = fails(comparison, &change);
        if (!ARRAY_PUSH(&event->methods, change))
            return false;
    }
    if (event->methods.count)
        qsort_r(event->methods.items, event->methods.count, sizeof *event->methods.items, surest_first,
                &comparison->names);
    return true;
}

/* An event that only one side has is dropped later, since the other side may not have recorded it. */
static bool list_events(struct comparison *comparison, const struct runs *runs) {
    for (uint32_t run = 0; run < runs->list.count; run++) {
        const struct profile *profile = runs->list.items[run];
        for (const struct event *row = profile->events.items; row != ARRAY_END(&profile->events); row++) {
            const struct compared_event event = {
                strings_add(&comparison->names, profile_text(profile, row->name)), .unit = row->unit};
            uint32_t known = 0;
            while (known < comparison->events.count && comparison->events.items[known].name != event.name)
                known++;
            if (known == comparison->events.count && !ARRAY_PUSH(&comparison->events, event))
                return false;
        }
    }
    return true;
}

bool compare(struct comparison *comparison, const struct runs sides[SIDES],
             const struct conversion *conversion) {
    *comparison = (struct comparison){.in_shares = conversion->shares,
                                      .has_limit = conversion->fail_above >= 0,
                                      .limit = conversion->fail_above};
    for (enum side side = BEFORE; side < SIDES; side++) {
        comparison->sides[side] = (struct compared_side){strings_add(&comparison->names, sides[side].name),
                                                         .runs = sides[side].list.count};
        for (uint32_t run = 0; run < sides[side].list.count; run++)
            comparison->sides[side].duration +=
                (double)sides[side].list.items[run]->times.duration / sides[side].list.count;
    }
    bool whole = list_events(comparison, &sides[AFTER]) && list_events(comparison, &sides[BEFORE]);
    struct name_style style = style_of_methods(&conversion->options.report);
    style.across_versions = true;
    const uint32_t events = comparison->events.count;
    comparison->events.count = 0;
    for (uint32_t i = 0; whole && i < events; i++) {
        struct compared_event *event = &comparison->events.items[comparison->events.count];
        *event = comparison->events.items[i];
        struct event_sums sums = {0};
        for (enum side side = BEFORE; side < SIDES; side++)
            for (uint32_t run = 0; whole && run < sides[side].list.count; run++)
                whole = add_profile(comparison, &sums, side, sides[side].list.items[run], event, style);
        const enum event_id id = event_named(strings_get(&comparison->names, event->name));
        sums.is_negligible =
            (id == EVENT_LOCK || id == EVENT_NATIVELOCK) && event->unit == UNIT_NANOSECONDS &&
            sums.total[AFTER].value <
                LEAST_GATED_WAITING * comparison->sides[AFTER].duration * comparison->sides[AFTER].runs;
        const bool is_on_both = sums.found[BEFORE] && sums.found[AFTER];
        comparison->events.count += is_on_both;
        whole = whole && (is_on_both ? list_changes(comparison, &sums, event, events)
                                     : ARRAY_PUSH(&comparison->left_out, event->name));
        ARRAY_FREE(&sums.methods);
    }
    return whole && !comparison->names.out_of_memory;
}

void comparison_clear(struct comparison *comparison) {
    for (uint32_t i = 0; i < comparison->events.count; i++)
        ARRAY_FREE(&comparison->events.items[i].methods);
    ARRAY_FREE(&comparison->events);
    ARRAY_FREE(&comparison->left_out);
    strings_clear(&comparison->names);
}

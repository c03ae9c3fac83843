#include "converter/diff.h"

#include "converter/fractions.h"
#include "converter/load.h"
#include "converter/loader.h"
#include "converter/save.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

enum { MOST_RUNS = 1000 };

static bool add_run(struct runs *runs, const struct conversion *conversion, const char *path,
                    struct error *error) {
    struct profile *profile = load_inputs(conversion, &path, 1, error);
    if (!profile || ARRAY_PUSH(&runs->list, profile))
        return profile != NULL;
    profile_free(profile);
    return fail_memory(error);
}

static int is_run(const struct dirent *entry) {
    return *entry->d_name != '.' && entry->d_type != DT_DIR;
}

static bool load_side(struct runs *runs, const struct conversion *conversion, const char *path,
                      struct error *error) {
    struct dirent **entries;
    const int count = scandir(path, &entries, is_run, alphasort);
    runs->name = path;
    if (count < 0)
        return errno == EACCES ? fail_errno(error, "Cannot read %s", path)
                               : add_run(runs, conversion, path, error);
    bool done = (count && count <= MOST_RUNS) ||
                fail(error, "The folder %s has %d files, and must have 1 to %d runs", path, count, MOST_RUNS);
    for (int i = 0; i < count; i++) {
        char *file = NULL;
        done =
            done &&
            (asprintf(&file, "%s/%s", path, entries[i]->d_name) >= 0 || (file = NULL, fail_memory(error))) &&
            add_run(runs, conversion, file, error);
        free(file);
        free(entries[i]);
    }
    free(entries);
    return done;
}

/* If one side has only counts, as collapsed stacks do, both sides are compared by their counts. */
static void count_samples_of(struct profile *profile, uint32_t event) {
    const uint64_t scale = profile->events.items[event].unit == UNIT_EVENTS ? 1 : scale_of(profile);
    profile->events.items[event].unit = UNIT_EVENTS;
    for (struct sample *sample = profile->samples.items; sample != ARRAY_END(&profile->samples); sample++)
        if (sample->event == event)
            sample->value = sample->count = saturated_product(sample->count, scale);
}

/* An input that does not name its event is paired with the other input's first event. With --total, it is
 * taken to have that event's unit. */
static bool pair_events(struct profile *profile, struct profile *other, bool total) {
    bool paired = false;
    if (strcmp(profile_text(profile, profile->events.items->name), EVENT_NAME_UNKNOWN) == 0)
        profile->events.items->name =
            strings_add(&profile->strings, profile_text(other, other->events.items->name));
    for (struct event *own = profile->events.items; own != ARRAY_END(&profile->events); own++) {
        for (uint32_t i = 0; i < other->events.count; i++) {
            if (strcmp(profile_text(profile, own->name), profile_text(other, other->events.items[i].name)) !=
                0)
                continue;
            paired = true;
            if (own->unit == UNIT_EVENTS && total)
                own->unit = other->events.items[i].unit;
            else if (own->unit == UNIT_EVENTS && other->events.items[i].unit != UNIT_EVENTS)
                count_samples_of(other, i);
        }
    }
    return paired;
}

static bool pair_runs(const struct runs sides[SIDES], bool total, struct error *error) {
    bool paired = false;
    for (enum side side = BEFORE; side < SIDES; side++)
        for (uint32_t run = 0; run < sides[side].list.count; run++)
            for (uint32_t other = 0; other < sides[SIDES - 1 - side].list.count; other++)
                paired |= pair_events(sides[side].list.items[run], sides[SIDES - 1 - side].list.items[other],
                                      total);
    const struct profile *before = sides[BEFORE].list.items[0], *after = sides[AFTER].list.items[0];
    return paired || fail(error, "The two inputs have no event in common: one has %s, and the other %s",
                          profile_text(before, before->events.items->name),
                          profile_text(after, after->events.items->name));
}

/* The sum of several runs has no times. The caller owns the result, if not NULL. */
static struct profile *add_up(const struct runs *runs) {
    struct merger sum = {.profile = profile_new(), .grain = runs->list.count > 1 ? GRAIN_UNTIMED : 0};
    bool whole = sum.profile != NULL;
    for (uint32_t i = 0; whole && i < runs->list.count; i++) {
        struct profile run = *runs->list.items[i];
        if (runs->list.count > 1)
            run.intervals.count = run.series.count = 0, run.times.start = 0;
        whole = profile_merge(&sum, &run);
    }
    merger_clear(&sum);
    if (!whole)
        profile_free(sum.profile);
    return whole ? sum.profile : NULL;
}

/* --fail-above must not pass merely because a side is empty. */
static bool has_samples(const struct runs sides[SIDES], const struct conversion *conversion,
                        struct error *error) {
    for (enum side side = BEFORE; side < SIDES; side++) {
        uint64_t rows = 0;
        for (uint32_t run = 0; run < sides[side].list.count; run++)
            rows += sides[side].list.items[run]->samples.count;
        if (!rows && !has_recorded_locks(sides[side].list.items[0], conversion))
            return fail(error, "--fail-above cannot judge, since %s has no samples", sides[side].name);
    }
    return true;
}

static bool write_comparison(const struct conversion *conversion, const struct runs sides[SIDES],
                             const char *output, bool *has_grown, struct error *error) {
    struct comparison comparison;
    struct report_settings settings = conversion->options.report;
    const bool needs_stacks = !format_is_digest(settings.format),
               compared = compare(&comparison, sides, conversion);
    struct profile *before = needs_stacks ? add_up(&sides[BEFORE]) : NULL,
                   *after = needs_stacks ? add_up(&sides[AFTER]) : NULL;
    settings.baseline = before;
    settings.comparison = &comparison;
    const bool done = ((compared && (!needs_stacks || (before && after))) || fail_memory(error)) &&
                      save_converted(after ? after : sides[AFTER].list.items[0], settings, output, error);
    *has_grown = comparison.fails;
    profile_free(before);
    profile_free(after);
    comparison_clear(&comparison);
    return done;
}

/* The first pass finds the greatest scale, and the second gives it to all. */
static void unify_scales(const struct runs sides[SIDES]) {
    for (unsigned pass = 0; pass < 2; pass++)
        for (enum side side = BEFORE; side < SIDES; side++)
            for (uint32_t run = side == BEFORE; run < sides[side].list.count; run++)
                scale_unify(sides[BEFORE].list.items[0], sides[side].list.items[run]);
}

bool diff_runs(const struct conversion *conversion, const struct runs sides[SIDES], const char *output,
               bool *has_grown, struct error *error) {
    unify_scales(sides);
    return (conversion->fail_above < 0 || has_samples(sides, conversion, error)) &&
           pair_runs(sides, conversion->options.report.total, error) &&
           write_comparison(conversion, sides, output, has_grown, error);
}

bool diff_inputs(const struct conversion *conversion, const char *const inputs[SIDES], const char *output,
                 bool *has_grown, struct error *error) {
    struct runs sides[SIDES] = {0};
    const bool done = load_side(&sides[BEFORE], conversion, inputs[BEFORE], error) &&
                      load_side(&sides[AFTER], conversion, inputs[AFTER], error) &&
                      diff_runs(conversion, sides, output, has_grown, error);
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (uint32_t run = 0; run < sides[side].list.count; run++)
            profile_free(sides[side].list.items[run]);
        ARRAY_FREE(&sides[side].list);
    }
    return done;
}

#include "converter/convert.h"

#include "converter/load.h"
#include "converter/loader.h"
#include "format/report.h"

/* JFR has an event for every sample, but for those of the wall clock. */
static bool fits_in_jfr(const struct profile *profile, const struct report_settings *settings,
                        struct error *error) {
    uint64_t events = 0;
    for (uint32_t i = 0; settings->format == FORMAT_JFR && i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        const bool batched = !settings->unbatched && profile_event_id(profile, sample->event) == EVENT_WALL;
        events = saturated_sum(events, batched ? sample->count / INT32_MAX + 1 : sample->count);
    }
    return events <= MAX_JFR_EVENTS || fail(error,
                                            "A JFR output can have %d samples at most. If the counts are "
                                            "really nanoseconds or bytes, use pprof",
                                            MAX_JFR_EVENTS);
}

/* An input that does not say what it has counted is compared with the other's first event. */
static bool pair_events(struct profile *baseline, struct profile *profile, struct error *error) {
    struct profile *const sides[] = {baseline, profile};
    for (unsigned i = 0; i < COUNT_OF(sides); i++) {
        struct event *own = sides[i]->events.items;
        const struct profile *other = sides[1 - i];
        if (strcmp(profile_text(sides[i], own->name), EVENT_NAME_UNKNOWN) == 0) {
            own->name = strings_add(&sides[i]->strings, profile_text(other, other->events.items->name));
            own->unit = other->events.items->unit;
        }
    }
    bool paired = false;
    for (struct event *old = baseline->events.items; old < baseline->events.items + baseline->events.count;
         old++) {
        for (uint32_t i = 0; i < profile->events.count; i++) {
            if (strcmp(profile_text(baseline, old->name),
                       profile_text(profile, profile->events.items[i].name)) == 0) {
                old->unit = profile->events.items[i].unit; /* collapsed input does not say its own */
                paired = true;
            }
        }
    }
    if (paired)
        return true;
    return fail(error, "The two inputs have no event in common: one has %s, and the other %s",
                profile_text(baseline, baseline->events.items->name),
                profile_text(profile, profile->events.items->name));
}

bool convert(const struct conversion *conversion, const char *const *inputs, uint32_t count,
             const char *output, struct error *error) {
    struct report_settings settings = conversion->options.report;
    settings.include = settings.exclude = (pattern_list){0}; /* they have been applied */
    struct profile *baseline = conversion->diff ? load_inputs(conversion, inputs, 1, error) : NULL;
    struct profile *profile =
        baseline || !conversion->diff
            ? load_inputs(conversion, inputs + conversion->diff, count - conversion->diff, error)
            : NULL;
    settings.baseline = baseline;
    if ((conversion->by_process || conversion->diff) && !settings.group_key)
        settings.group_key = "process"; /* shown also without a pid */
    settings.style.annotated = settings.format == FORMAT_COLLAPSED;
    const bool done = profile && (!baseline || pair_events(baseline, profile, error)) &&
                      fits_in_jfr(profile, &settings, error) &&
                      report_save(profile, &settings, output, error);
    profile_free(baseline);
    profile_free(profile);
    return done;
}

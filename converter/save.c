#include "converter/save.h"

#include "converter/bounds.h"
#include "format/report.h"
#include "listing/read_listing.h"

/* JFR needs one event for each sample. Only wall-clock samples are written in batches. */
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

bool save_converted(const struct profile *profile, struct report_settings settings, const char *output,
                    struct error *error) {
    struct listing listing;
    const bool listed = listing_read(&listing, profile, &settings.sources, LOG_TO_STDERR(LOG_WARN));
    settings.listing = &listing;
    settings.include = settings.exclude = (pattern_list){0}; /* they have been applied */
    settings.style.annotated = settings.format == FORMAT_COLLAPSED;
    const bool done = (listed || fail_memory(error)) && fits_in_jfr(profile, &settings, error) &&
                      report_save(profile, &settings, output, error);
    listing_clear(&listing);
    return done;
}

#include "converter/save.h"

#include "converter/bounds.h"
#include "format/jfr/file.h"
#include "format/report.h"
#include "listing/read_listing.h"

bool save_converted(const struct profile *profile, struct report_settings settings, const char *output,
                    struct error *error) {
    struct listing listing;
    const bool listed = listing_read(&listing, profile, &settings.sources, LOG_TO_STDERR(LOG_WARN));
    settings.listing = &listing;
    settings.include = settings.exclude = (pattern_list){0}; /* they have been applied */
    settings.style.annotated = settings.format == FORMAT_COLLAPSED;
    const bool done =
        (listed || fail_memory(error)) &&
        (settings.format != FORMAT_JFR || jfr_check_size(profile, &settings, MAX_JFR_EVENTS, error)) &&
        report_save(profile, &settings, output, error);
    listing_clear(&listing);
    return done;
}

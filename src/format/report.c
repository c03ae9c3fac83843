#include "format/report.h"

#include "base/output.h"
#include "base/text.h"
#include "base/writer.h"
#include "format/gzip.h"
#include "format/jfr/file.h"
#include "profile/merge.h"
#include "profile/pools.h"
#include "profile/within_calls.h"

#include <stdlib.h>

#define FORMAT_WRITER(id, name, extensions, writer, ...) writer,

static bool write_in_format(const struct profile *profile, const struct report_settings *settings,
                            struct writer *out) {
    static format_writer *const writers[FORMAT_COUNT] = {write_text, EACH_FORMAT(FORMAT_WRITER)};
    struct report_settings in_force = *settings;
    in_force.threads |= profile->threads_asked;
    in_force.total |=
        settings->baseline && report_counts_value(profile, 0, settings); /* both sides have one unit */
    struct writer plain;
    if (settings->compressed && !gzip_begin(&plain, out))
        return false;
    const bool written = writers[settings->format](profile, &in_force, settings->compressed ? &plain : out);
    return (!settings->compressed || gzip_end(&plain)) && written;
}

static bool write_by_min_age(const struct profile *profile, const struct report_settings *settings,
                             struct writer *out) {
    if (!settings->min_age)
        return write_in_format(profile, settings, out);
    struct profile view = *profile;
    view.samples.items = calloc(profile->samples.count + 1UL, sizeof *view.samples.items);
    if (view.samples.items && profile->samples.count) {
        memcpy(view.samples.items, profile->samples.items,
               profile->samples.count * sizeof *view.samples.items);
        profile_drop_young(&view, settings->min_age);
    }
    const bool written = view.samples.items && write_in_format(&view, settings, out);
    free(view.samples.items);
    return written;
}

static bool selects_calls(const struct profile *profile, const struct report_settings *settings) {
    return report_selects_calls(settings) && !profile_fact(profile, FACT_SELECTION);
}

/* The other formats group threads as they name them. */
static bool renames_threads(const struct report_settings *settings) {
    return settings->pools && (settings->format == FORMAT_JFR || settings->format == FORMAT_PPROF ||
                               settings->format == FORMAT_OTLP);
}

static bool write_changed_copy(const struct profile *profile, const struct report_settings *settings,
                               struct writer *out) {
    struct merger copy = {.profile = profile_new()};
    bool written = copy.profile && profile_merge(&copy, profile);
    merger_clear(&copy);
    if (written && selects_calls(profile, settings))
        profile_keep_within_calls(copy.profile, settings);
    if (written && renames_threads(settings))
        profile_rename_by_pool(copy.profile);
    written = written && profile_is_sound(copy.profile) && write_by_min_age(copy.profile, settings, out);
    profile_free(copy.profile);
    return written;
}

bool report_write(const struct profile *profile, const struct report_settings *settings, struct writer *out,
                  struct error *error) {
    if (settings->format == FORMAT_JFR && !jfr_check_size(profile, settings, MOST_JFR_EVENTS, error))
        return false;
    const bool changes = selects_calls(profile, settings) || renames_threads(settings);
    return (changes ? write_changed_copy : write_by_min_age)(profile, settings, out) || fail_memory(error);
}

bool report_save(const struct profile *profile, const struct report_settings *settings, const char *path,
                 struct error *error) {
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    if (report_write(profile, settings, &output.writer, error))
        return output_commit(&output, error);
    output_discard(&output);
    return false;
}

char *report_title(const struct profile *profile, const struct report_settings *settings) {
    const char *title =
        settings->title ? settings->title
        : settings->baseline
            ? "Difference"
            : event_types[profile->events.count == 1 ? profile_event_id(profile, 0) : EVENT_PERF].title;
    return text_to_utf8(title, strlen(title));
}

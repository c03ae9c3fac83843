/* Writes a profile in the format that the settings name. */
#pragma once
#include "base/error.h"
#include "base/settings.h"
#include "base/writer.h"
#include "profile/profile.h"

#include <stddef.h>

/* Errors in writing the output stay in the writer, and are not reported here. */
bool report_write(const struct profile *profile, const struct report_settings *settings, struct writer *out,
                  struct error *error);

/* A NULL path is standard output. A failure leaves an older file as it was. */
bool report_save(const struct profile *profile, const struct report_settings *settings, const char *path,
                 struct error *error);

/* One for each row of EACH_FORMAT. It returns false when memory runs out. */
typedef bool format_writer(const struct profile *profile, const struct report_settings *settings,
                           struct writer *out);
format_writer write_page, write_svg, write_collapsed, write_jfr, write_pprof, write_otlp, write_speedscope,
    write_digest_text, write_digest_json, write_text;

/* Whether the event is shown in nanoseconds or bytes, and not in samples. */
static inline bool report_counts_value(const struct profile *profile, uint32_t event,
                                       const struct report_settings *settings) {
    return settings->total || (!settings->counts_asked && event < profile->events.count &&
                               profile_event_type(profile, event)->shows_growth);
}

/* The heading of a page or a picture, as valid UTF-8 for the caller to free, or NULL. */
char *report_title(const struct profile *profile, const struct report_settings *settings);

/* The content of a file of page/, which is built into the binary. It ends in NUL. NULL if there is none. */
const char *page_file(const char *name, size_t name_size);

enum summary_parts { SUMMARY_OF_EVENTS = 1, SUMMARY_NOTES = 2, SUMMARY_OF_CALLS = 4, WHOLE_SUMMARY = 7 };

/* A few lines on what ran and what was lost, for the terminal and for the head of a report. Lines that each
 * end in a newline, for the caller to free, or NULL. */
char *summary_text(const struct profile *profile, enum summary_parts parts);

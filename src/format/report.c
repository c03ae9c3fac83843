#include "format/report.h"

#include "base/output.h"
#include "format/writers.h"

bool report_write(const struct profile *profile, const struct report_settings *settings, FILE *out,
                  struct error *error) {
    static bool (*const writers[])(const struct profile *, const struct report_settings *, FILE *) = {
        [FORMAT_NONE] = write_text,
        [FORMAT_TEXT] = write_text,
        [FORMAT_COLLAPSED] = write_collapsed,
        [FORMAT_FLAMEGRAPH] = write_flamegraph,
    };
    return writers[settings->format](profile, settings, out) || fail_memory(error);
}

bool report_save(const struct profile *profile, const struct report_settings *settings, const char *path,
                 struct error *error) {
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    if (report_write(profile, settings, output.stream, error))
        return output_commit(&output, error);
    output_discard(&output);
    return false;
}

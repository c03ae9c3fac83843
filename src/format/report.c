#include "format/report.h"

#include "base/output.h"
#include "format/gzip.h"
#include "format/writers.h"

bool report_write(const struct profile *profile, const struct report_settings *settings, FILE *out,
                  struct error *error) {
    static bool (*const writers[])(const struct profile *, const struct report_settings *, FILE *) = {
        [FORMAT_NONE] = write_text,
        [FORMAT_TEXT] = write_text,
        [FORMAT_JFR] = write_jfr,
        [FORMAT_PPROF] = write_pprof,
        [FORMAT_OTLP] = write_otlp,
        [FORMAT_SPEEDSCOPE] = write_speedscope,
        [FORMAT_COLLAPSED] = write_collapsed,
        [FORMAT_FLAMEGRAPH] = write_flamegraph,
        [FORMAT_TREE] = write_flamegraph,
        [FORMAT_HEATMAP] = write_flamegraph,
        [FORMAT_SVG] = write_svg,
    };
    FILE *stream = settings->compressed ? gzip_onto(out) : out;
    struct report_settings in_force = *settings;
    in_force.threads |= profile->threads_asked;
    const bool written = stream && writers[settings->format](profile, &in_force, stream);
    const bool closed = !stream || stream == out || fclose(stream) == 0;
    return (written || fail_memory(error)) && (closed || fail_errno(error, "Cannot compress the profile"));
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

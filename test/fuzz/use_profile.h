/* For the targets whose input becomes a profile. */
#pragma once
#include "format/report.h"
#include "fuzz/fuzz.h"

static inline bool discard(void *context, const void *data, size_t size) {
    (void)context, (void)data, (void)size;
    return true;
}

/* A profile that was accepted can be written. Not as JFR, whose size follows the counts. */
static inline void use_profile(const struct profile *profile, size_t choice) {
    static const enum format formats[] = {FORMAT_TEXT,       FORMAT_PPROF,     FORMAT_OTLP,
                                          FORMAT_SPEEDSCOPE, FORMAT_COLLAPSED, FORMAT_FLAMEGRAPH,
                                          FORMAT_SVG,        FORMAT_REPORT,    FORMAT_JSON};
    struct writer out = {.flush = discard};
    const struct report_settings settings = {.format = formats[choice % COUNT_OF(formats)],
                                             .threads = choice & 1,
                                             .total = choice & 2,
                                             .style = {.lines = choice & 4, .annotated = choice & 8}};
    if (!report_write(profile, &settings, &out, &(struct error){0}) || !writer_close(&out))
        abort();
}

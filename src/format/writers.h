/* One writer per format. Each returns false when memory runs out; the stream keeps its own errors. */
#pragma once
#include "base/settings.h"
#include "profile/profile.h"

#include <stdio.h>

bool write_jfr(const struct profile *profile, const struct report_settings *settings, FILE *out);
bool write_pprof(const struct profile *profile, const struct report_settings *settings, FILE *out);
bool write_otlp(const struct profile *profile, const struct report_settings *settings, FILE *out);
bool write_speedscope(const struct profile *profile, const struct report_settings *settings, FILE *out);
bool write_collapsed(const struct profile *profile, const struct report_settings *settings, FILE *out);
bool write_text(const struct profile *profile, const struct report_settings *settings, FILE *out);
bool write_svg(const struct profile *profile, const struct report_settings *settings, FILE *out);
bool write_flamegraph(const struct profile *profile, const struct report_settings *settings, FILE *out);

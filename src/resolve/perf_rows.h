/* How perf's events appear in a profile. */
#pragma once
#include "base/perf_settings.h"
#include "profile/profile.h"

struct event perf_event_row(struct profile *profile, const struct perf_spec *spec, uint64_t lost);

/* Adds a note for each tool event that was asked for. The counts are in nanoseconds. */
void note_tool_counts(struct profile *profile, unsigned tools, const uint64_t counts[TOOL_EVENTS]);

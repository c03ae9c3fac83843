#include "resolve/perf_rows.h"

#include "perf/names.h"

#include <inttypes.h>
#include <stdio.h>

struct event perf_event_row(struct profile *profile, const struct perf_spec *spec, uint64_t lost) {
    return (struct event){.name = strings_add(&profile->strings, spec->name),
                          .engine = strings_add(&profile->strings, "perf_events"),
                          .unit = spec->kind == PERF_CLOCK ? UNIT_NANOSECONDS : UNIT_EVENTS,
                          .asked_interval = spec->period,
                          .interval = spec->period,
                          .lost = lost};
}

void note_tool_counts(struct profile *profile, unsigned tools, const uint64_t counts[TOOL_EVENTS]) {
    for (enum tool_event tool = 0; tool < TOOL_EVENTS; tool++) {
        char note[64];
        snprintf(note, sizeof note, "%s: %" PRIu64 " ns", tool_event_names[tool], counts[tool]);
        if (tools >> tool & 1)
            profile_add_note(profile, note);
    }
}

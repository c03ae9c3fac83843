#include "format/pause_summary.h"

#include "base/text.h"

#include <inttypes.h>

enum { LEAST_PART_IN = 100, MOST_ROWS = 5 };

static void name_process(const struct profile *profile, uint32_t labels, struct writer *out) {
    if (labels)
        writer_printf(out, " (%.100s)", profile_text(profile, profile->labels.items[labels].value));
    writer_add_char(out, '\n');
}

static void write_pauses(const struct profile *profile, struct writer *out) {
    const struct pause_totals pauses = pauses_add_up(profile);
    if (!pauses.longest || pauses.time <= profile->times.duration / LEAST_PART_IN || !profile->times.duration)
        return;
    writer_printf(out, "The JVM was paused for %s, %.1f%% of the run, and for %s of that by the collector. ",
                  text_of_duration(pauses.time).text,
                  100 * (double)pauses.time / (double)profile->times.duration,
                  text_of_duration(pauses.of_collector).text);
    writer_printf(out, "The longest of %" PRIu64 " pauses took %s: %.100s", pauses.count,
                  text_of_duration(pauses.longest->duration).text,
                  profile_text(profile, pauses.longest->name));
    name_process(profile, pauses.longest->labels, out);
}

static void write_throttling(const struct profile *profile, struct writer *out) {
    const struct throttling throttling = throttling_add_up(profile);
    if (throttling.time <= profile->times.duration / LEAST_PART_IN)
        return;
    writer_printf(out,
                  "The cgroup was throttled for %s, added up over the processors, by its quota of %g cores",
                  text_of_duration(throttling.time).text, (double)throttling.quota / 1000);
    name_process(profile, throttling.labels, out);
}

void summarise_delays(const struct profile *profile, struct writer *out) {
    write_pauses(profile, out);
    write_throttling(profile, out);
}

void write_awaited_threads(const struct awaited_threads *found, enum event_id event, uint32_t most_rows,
                           struct writer *out) {
    if (found->count && event == EVENT_HOLDER)
        writer_add_text(out, "\nWhat the holders of locks did while other threads waited:\n");
    else if (found->count)
        writer_printf(
            out,
            "\n%" PRIu64
            " safepoints waited %s for threads, and %s at most. The last to arrive, and where it stopped:\n",
            found->count, text_of_duration(found->time).text, text_of_duration(found->longest).text);
    for (uint32_t i = 0; i < found->places.count && i < most_rows; i++)
        writer_printf(out, "%10s  %s\n", text_of_duration(found->places.items[i].time).text,
                      strings_get(&found->texts, found->places.items[i].text));
}

static bool write_table(const struct profile *profile, enum event_id event, struct writer *out) {
    struct awaited_threads found;
    const bool complete = awaited_threads_find(&found, profile, event);
    write_awaited_threads(&found, event, MOST_ROWS, out);
    awaited_threads_clear(&found);
    return complete;
}

bool summarise_awaited_threads(const struct profile *profile, struct writer *out) {
    return write_table(profile, EVENT_TTSP, out) && write_table(profile, EVENT_HOLDER, out);
}

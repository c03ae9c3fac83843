#include "format/call_summary.h"

#include "base/clock.h"
#include "base/text.h"
#include "format/columns.h"
#include "profile/frame_name.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LEAST_PART_IN = 100 };

static void write_percentiles(const struct profile *profile, const struct explained_calls *found,
                              uint32_t most, struct writer *out) {
    writer_printf(out, "\n%10s %7s %10s %8s %8s %8s %8s %8s\n", "calls", "threw", "unfinished", "p50", "p90",
                  "p99", "p99.9", "longest");
    const uint32_t shown = found->count < most ? found->count : most;
    for (uint32_t i = 0; i < shown; i++) {
        const struct call_totals *totals = &found->names[i].totals;
        const uint64_t columns[] = {totals->p50, totals->p90, totals->p99, totals->p999, totals->longest};
        writer_printf(out, "%10" PRIu64 " %7" PRIu64 " %10" PRIu64, totals->count,
                      totals->by_outcome[OUTCOME_THREW], totals->by_outcome[OUTCOME_UNFINISHED]);
        for (size_t column = 0; column < COUNT_OF(columns); column++)
            writer_printf(out, " %8s", text_of_duration(columns[column]).text);
        writer_add_text(out, "  ");
        write_one_line(explained_name(profile, &found->names[i]), out);
        writer_add_char(out, '\n');
    }
    if (found->count + found->left_out > shown)
        writer_printf(out, "and %" PRIu32 " more, which took less time\n",
                      found->count + found->left_out - shown);
}

/* Writes the largest part first, and leaves out the small ones. */
static void write_split(struct time_split split, struct writer *out) {
    writer_printf(out, "%10s", text_of_duration(split.duration).text);
    for (const char *separator = " = ";; separator = " + ") {
        enum part largest = 0;
        for (enum part part = 0; part < PART_COUNT; part++)
            largest = split.parts[part] > split.parts[largest] ? part : largest;
        if (split.parts[largest] <= split.duration / LEAST_PART_IN / 2)
            break;
        writer_printf(out, "%s%s %s", separator, text_of_duration(split.parts[largest]).text,
                      part_names[largest]);
        split.parts[largest] = 0;
    }
    writer_add_char(out, '\n');
}

static void write_call(const struct profile *profile, const struct slow_call *call, struct writer *out) {
    static const char *const outcomes[OUTCOME_COUNT] = {"", ", threw", ", unfinished"};
    const struct interval *interval = call->interval;
    write_split(call->split, out);
    char *thread = thread_name(profile, &profile->threads.items[interval->thread], "");
    writer_printf(out, "%13sat %.3f s in ", "",
                  (double)(int64_t)(interval->start - profile->times.start) / SECOND);
    write_one_line(thread ? thread : "", out);
    free(thread);
    const char *trace = interval_label(profile, interval, LABEL_TRACE_ID);
    writer_add_text(out, *trace ? ", trace " : "");
    write_one_line(trace, out);
    writer_printf(out, "%s\n", outcomes[call_outcome(profile, interval->stack)]);
}

static void write_places(const struct slow_calls *found, uint32_t most, struct writer *out) {
    for (uint32_t i = 0; i < found->places.count && i < most; i++) {
        const struct call_place *place = &found->places.items[i];
        if (i == 0)
            writer_add_text(out, found->usual_count
                                     ? "Where they spend more than the other calls, on average:\n"
                                     : "Where they spend their time, on average:\n");
        writer_printf(out, "%10s  ", text_of_duration(place->slow - place->usual).text);
        write_one_line(strings_get(&found->texts, place->text), out);
        writer_add_char(out, '\n');
    }
}

static bool has_wall_clock(const struct profile *profile) {
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile_event_id(profile, i) == EVENT_WALL)
            return true;
    return false;
}

static void write_slow_calls(const struct profile *profile, const struct explained_name *name,
                             struct call_limits limits, struct writer *out) {
    const struct slow_calls *found = &name->slow;
    const uint32_t count = found->calls.count;
    writer_add_char(out, '\n');
    write_one_line(explained_name(profile, name), out);
    writer_printf(out, ": %" PRIu32 " slow call%s, of at least %s. The slowest:\n", count,
                  count == 1 ? "" : "s", text_of_duration(found->calls.items[count - 1].split.duration).text);
    for (uint32_t i = 0; i < count && i < limits.calls; i++)
        write_call(profile, &found->calls.items[i], out);
    if (count > 1) {
        writer_add_text(out, "On average:\n");
        write_split(found->average, out);
    }
    write_places(found, limits.places, out);
    if (found->average.parts[PART_UNKNOWN] > found->average.duration / 4)
        writer_add_text(
            out, has_wall_clock(profile)
                     ? "Too few wall samples fell in these calls to explain them; try a shorter --wall\n"
                     : "To explain the rest, add --wall 10ms\n");
}

void write_calls(const struct profile *profile, const struct explained_calls *found,
                 struct call_limits limits, struct writer *out) {
    if (found->count && found->names->totals.count)
        write_percentiles(profile, found, limits.names, out);
    uint32_t explained = 0;
    for (uint32_t i = 0; i < found->count; i++)
        if (found->names[i].slow.calls.count && explained++ < limits.explained)
            write_slow_calls(profile, &found->names[i], limits, out);
    if (found->count && !explained)
        writer_add_text(
            out,
            "No recorded call has lasted 1 ms, so none is explained. --latency also selects shorter ones\n");
}

bool summarise_calls(const struct profile *profile, struct writer *out) {
    const struct call_limits limits = {MOST_CALL_NAMES, .explained = 3, .calls = 5, .places = 5};
    struct explained_calls found;
    const bool complete = explained_calls_find(&found, profile, limits.explained);
    if (complete)
        write_calls(profile, &found, limits, out);
    explained_calls_clear(&found);
    return complete;
}

#include "base/clock.h"
#include "base/text.h"
#include "base/writer.h"
#include "format/call_summary.h"
#include "format/memory_summary.h"
#include "format/pause_summary.h"
#include "format/report.h"
#include "profile/health.h"

#include <inttypes.h>
#include <stdlib.h>

static double seconds(uint64_t ns) {
    return (double)ns / SECOND;
}

static void write_rate(const struct profile *profile, const struct event *event, const struct health *health,
                       struct writer *out) {
    const uint64_t cpu = profile->times.cpu;
    if (health->samples && cpu && event->asked_interval)
        writer_printf(out, ", %.0f per CPU second (asked for %.0f)", (double)health->samples / seconds(cpu),
                      1 / seconds(event->asked_interval));
    writer_add_char(out, '\n');
    if (health_misses_cpu_time(health, profile, (uint32_t)(event - profile->events.items)))
        writer_printf(out, "The samples stand for %.1f of the %.1f CPU seconds that the process used\n",
                      seconds(health->value), seconds(cpu));
}

static void write_amount(const struct profile *profile, uint32_t event, const struct health *health,
                         struct writer *out) {
    if (profile->events.items[event].unit == UNIT_BYTES)
        writer_printf(out, ", for %.1f MB\n", (double)health->value / (1 << 20));
    else if (profile->events.items[event].unit == UNIT_NANOSECONDS)
        writer_printf(out, ", for %.3f s in all threads\n", seconds(health->value));
    else if (profile->events.items[event].engine)
        writer_printf(out, ", for %" PRIu64 " %s\n", health->value, unit_name(profile, event));
    else
        writer_add_char(out, '\n');
    const char *separator = "By state:";
    for (unsigned state = STATE_RUNNING; state < STATE_COUNT; state++) {
        if (!health->value_by_state[state])
            continue;
        writer_printf(out, "%s %.1f%% %s", separator,
                      100 * (double)health->value_by_state[state] / (double)health->value, state_name(state));
        separator = ",";
    }
    if (*separator == ',')
        writer_add_char(out, '\n');
}

static void write_losses(const struct event *event, const struct health *health, struct writer *out) {
    if (event->engine) /* other tools' files do not say */
        writer_printf(out, "%" PRIu64 " lost, ", event->lost);
    writer_printf(out, "%" PRIu64 " broken", health->broken);
    if (health->broken)
        writer_printf(out, " (%.2f%%)", 100 * (double)health->broken / (double)health->samples);
    for (unsigned i = 0; i < health->break_reasons; i++)
        writer_printf(out, "%s %" PRIu64 " %s", i ? "," : ":", health->breaks[i].samples,
                      health->breaks[i].marker);
    writer_add_char(out, '\n');
    if (event->lost > health->samples / 100)
        writer_add_text(
            out, "Samples are lost in threads that block the signal or have no stack to spare, and when a "
                 "buffer is full\n");
    if (health->coarse > health->samples / 200)
        writer_printf(
            out,
            "%.0f%% of the samples fell in coarse code, compiled before the attach. There, self time may "
            "belong to an inlined method; see --recompile\n",
            100 * (double)health->coarse / (double)health->samples);
    if (health->truncated)
        writer_printf(out, "%" PRIu64 " stacks were deeper than the limit%s\n", health->truncated,
                      event->engine ? "; raise it with -j" : "");
    if (health->overflowed)
        writer_printf(
            out, "%" PRIu64 " samples are under " NAME_OVERFLOW "; raise --memlimit to keep their stacks\n",
            health->overflowed);
}

static bool write_events(const struct profile *profile, struct writer *out) {
    bool measured = true;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const struct event *event = &profile->events.items[i];
        struct health health;
        measured &= health_measure(&health, profile, i);
        writer_printf(out, "%s: %" PRIu64 " samples", profile_text(profile, event->name), health.samples);
        if (profile->times.duration)
            writer_printf(out, " in %.1f s", seconds(profile->times.duration));
        if (event->engine)
            writer_printf(out, ", engine %s", profile_text(profile, event->engine));
        if (profile_event_id(profile, i) == EVENT_CPU)
            write_rate(profile, event, &health, out);
        else
            write_amount(profile, i, &health, out);
        if (event->engine && event->interval > event->asked_interval && event->unit == UNIT_NANOSECONDS)
            writer_printf(out, "The interval was %g ms, the shortest that this engine allows here\n",
                          (double)event->interval / MILLISECOND);
        write_losses(event, &health, out);
        measured &= !profile_event_type(profile, i)->shows_growth || summarise_growth(profile, i, out);
    }
    summarise_resident_size(profile, out);
    return measured;
}

char *summary_text(const struct profile *profile, enum summary_parts parts) {
    struct writer bytes = {0}, *const out = &bytes;
    const locale_t locale = plain_numbers_begin();
    bool measured = !(parts & SUMMARY_OF_EVENTS) || write_events(profile, out);
    if (parts & SUMMARY_NOTES)
        summarise_delays(profile, out);
    for (uint32_t i = 0; parts & SUMMARY_NOTES && i < profile->notes.count; i++)
        writer_printf(out, "%s\n", profile_text(profile, profile->notes.items[i]));
    measured &= !(parts & SUMMARY_OF_CALLS) ||
                (summarise_calls(profile, out) && summarise_awaited_threads(profile, out));
    plain_numbers_end(locale);
    char *text = writer_take_text(out);
    if (!text || !measured) {
        free(text);
        return NULL;
    }
    text_make_plain_lines(text);
    return text;
}

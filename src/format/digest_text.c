/* Writes `-o report`. The tables get fewer rows until everything fits. */
#include "base/gauges.h"
#include "base/local_time.h"
#include "format/call_summary.h"
#include "format/columns.h"
#include "format/digest_tables.h"
#include "format/pause_summary.h"
#include "format/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { YEAR_2000 = 946684800 }; /* an earlier time is by a clock that began at boot */
enum { MOST_ROWS = 14, ROWS_WITH_GAPS = 5 };

static uint32_t divide_up(uint32_t rows, uint32_t divisor) {
    return (rows + divisor - 1) / divisor;
}

/* Shortens long words, such as a class path, which are the least informative. */
static void write_command(const char *command, struct writer *out) {
    enum { LONGEST_WORD = 40 };
    char *words = strdup(command), *rest = words;
    if (words)
        text_make_one_line(words);
    size_t used = 0;
    for (const char *word; (word = strsep(&rest, " ")) != NULL;) {
        word = used ? word : file_name_of(word);
        const size_t size = count_characters(word);
        writer_add_text(out, used ? " " : "");
        used += 1 + (size < LONGEST_WORD ? size : LONGEST_WORD);
        if (used > REPORT_WIDTH - sizeof "...") {
            writer_add_text(out, "...");
            break;
        }
        write_end_of(word, LONGEST_WORD, out);
    }
    writer_add_char(out, '\n');
    free(words);
}

static void write_run(const struct digest *digest, struct writer *out) {
    const struct profile *profile = &digest->profile;
    const char *command = profile_fact(profile, "command"), *host = profile_fact(profile, "host"),
               *jvm = profile_fact(profile, FACT_JVM);
    const time_t start = (time_t)(profile->times.start / SECOND);
    const struct tm parts = utc_time(start);
    char date[64] = "";
    if (command)
        write_command(command, out);
    if (start >= YEAR_2000)
        strftime(date, sizeof date, " from %F %T UTC", &parts);
    if (!profile->times.duration)
        return;
    writer_printf(out, "%s%s%s", text_of_duration(profile->times.duration).text, date, host ? " on " : "");
    write_one_line(host ? host : "", out);
    if (jvm)
        writer_printf(out, ", %.*s", (int)strcspn(jvm, ")\n") + (jvm[strcspn(jvm, ")\n")] == ')'), jvm);
    writer_add_char(out, '\n');
    if (digest->pauses.count)
        writer_printf(out, "%" PRIu64 " pause%s of the JVM took %s, and the longest %s\n",
                      digest->pauses.count, digest->pauses.count == 1 ? "" : "s",
                      text_of_duration(digest->pauses.time).text,
                      text_of_duration(digest->pauses.longest->duration).text);
}

static void write_findings(const struct findings *findings, uint32_t most, struct writer *out) {
    for (uint32_t i = 0; i < findings->list.count && i < most; i++) {
        const struct finding *finding = &findings->list.items[i];
        writer_printf(out, "%s* %s. %s. Next: %s.\n", i ? "" : "\nFindings\n", finding->statement,
                      finding->evidence, finding->advice);
    }
    if (findings->list.count > most)
        writer_printf(out, "* %" PRIu32 " more; -o json has them.\n", findings->list.count - most);
}

static void write_event_line(const struct profile *profile, const struct event_digest *event,
                             struct writer *out) {
    const struct event *row = &profile->events.items[event->event];
    const double total = breakdown_total(&event->breakdown), idle = event->breakdown.idle_total.value,
                 seconds = (double)profile->times.duration / SECOND;
    const enum event_id id = profile_event_id(profile, event->event);
    write_one_line(profile_text(profile, row->name), out);
    writer_printf(out, ": %" PRIu64 " sample%s", event->health.samples,
                  event->health.samples == 1 ? "" : "s");
    const bool only_counts = row->unit == UNIT_EVENTS && total + idle == (double)event->health.samples;
    if (total > 0 && !only_counts)
        writer_printf(out, ", %s%s%s", text_of_amount(total, row->unit).text,
                      row->unit == UNIT_EVENTS ? " " : "",
                      row->unit == UNIT_EVENTS ? unit_name(profile, event->event) : "");
    if (idle > 0)
        writer_printf(out, ", %s %s idle",
                      total <= 0    ? "all"
                      : only_counts ? "of them"
                                    : "and",
                      text_of_amount(idle, row->unit).text);
    if (id == EVENT_CPU && row->unit == UNIT_NANOSECONDS && seconds > 0)
        writer_printf(out, ", %.2f cores", total / SECOND / seconds);
    if ((id == EVENT_ALLOC || id == EVENT_NATIVEMEM) && row->unit == UNIT_BYTES && seconds > 0)
        writer_printf(out, ", %s a second", text_of_amount(total / seconds, UNIT_BYTES).text);
    if (row->lost || event->health.broken)
        writer_printf(out, ", %" PRIu64 " lost, %" PRIu64 " broken", row->lost, event->health.broken);
    writer_add_char(out, '\n');
    if (id == EVENT_CPU && health_misses_cpu_time(&event->health, profile, event->event))
        writer_printf(out, "The samples stand for only %s of the %s of CPU time that was used\n",
                      text_of_duration(event->health.value).text, text_of_duration(profile->times.cpu).text);
    for (uint32_t i = 0; i < event->growth.count; i++)
        writer_printf(out, "Still growing by %s a second: %s\n",
                      text_of_amount(event->growth.items[i].bytes_per_second, UNIT_BYTES).text,
                      event->growth.items[i].text);
}

static void write_resident(const struct digest *digest, struct writer *out) {
    const struct resident_size *first = &digest->resident.first, *last = &digest->resident.last;
    if (!first->points)
        return;
    writer_printf(out, "\nResident memory%s went from %s to %s",
                  digest->resident.has_others ? " of the largest process" : "",
                  text_of_bytes(first->bytes).text, text_of_bytes(last->bytes).text);
    if (digest->resident.limit)
        writer_printf(out, ", of a limit of %s", text_of_bytes(digest->resident.limit).text);
    const char *separator = ":";
    for (uint32_t i = 0; i < first->count && i < last->count; i++) {
        const uint64_t from = first->points[i].value, to = last->points[i].value,
                       change = to > from ? to - from : from - to;
        if (change < 1 << 20)
            continue;
        writer_printf(out, "%s %.20s %c%s", separator,
                      profile_text(&digest->profile, last->points[i].name) + strlen(SERIES_RSS),
                      to > from ? '+' : '-', text_of_bytes(change).text);
        separator = ",";
    }
    writer_add_char(out, '\n');
}

static void write_in_full(const struct digest *digest, const struct event_digest *event, uint32_t rows,
                          struct writer *out) {
    const uint64_t unit = digest->profile.events.items[event->event].unit;
    write_self_table(event, unit, unit == UNIT_BYTES ? "By the application's frame" : "Self",
                     divide_up(2 * rows, 3), out);
    write_total_table(event, unit, digest->calls.count ? 0 : 2 * rows / 3, out);
    write_call_tree(event, unit, rows > 1 ? (digest->calls.count ? rows : rows + rows / 3) : 0, out);
    write_pool_tables(event, unit, rows / 2, out);
}

/* Only the first event is shown in full. Traced calls have a section of their own. */
static void write_events(const struct digest *digest, uint32_t rows, struct writer *out) {
    const struct profile *profile = &digest->profile;
    for (uint32_t i = 0; i < digest->events.count; i++) {
        const struct event_digest *event = &digest->events.items[i];
        const uint64_t unit = profile->events.items[event->event].unit;
        const bool is_first = event == digest->events.items;
        if (digest->calls.count && !is_first && profile_event_id(profile, event->event) == EVENT_TRACE)
            continue;
        writer_add_text(out, event < digest->events.items + 2 || rows > ROWS_WITH_GAPS ? "\n" : "");
        write_event_line(profile, event, out);
        if (is_first)
            write_in_full(digest, event, rows, out);
        else
            write_self_table(event, unit, "", divide_up(rows, 3), out);
        write_idle_table(event, unit, is_first ? divide_up(rows, 3) : rows / 6, out);
    }
}

static void write_digest(const struct digest *digest, const struct report_settings *settings, uint32_t rows,
                         struct writer *out) {
    const struct profile *profile = &digest->profile;
    write_run(digest, out);
    if (digest->method.name) {
        write_method_tables(digest, settings->listing, rows, out);
        return;
    }
    if (settings->method)
        writer_add_text(out, "No method that has samples matches --method\n");

    write_findings(&digest->findings, 2 + rows, out);
    write_calls(profile, &digest->calls,
                (struct call_limits){1 + rows, 1 + rows / 8, 1 + rows / 3, 2 + rows / 4}, out);
    write_awaited_threads(&digest->late_threads, EVENT_TTSP, 1 + rows / 3, out);
    write_resident(digest, out);
    write_events(digest, rows, out);
    if (rows > 1)
        write_awaited_threads(&digest->holders, EVENT_HOLDER, divide_up(rows, 4), out);
    for (uint32_t i = 0; i < profile->notes.count && i <= rows; i++)
        writer_printf(out, "%s%s\n", i ? "" : "\n", profile_text(profile, profile->notes.items[i]));
}

/* For the caller to free, or NULL. */
static char *text_with(const struct digest *digest_or_null, const struct report_settings *settings,
                       uint32_t rows) {
    struct writer out = {0};
    if (digest_or_null)
        write_digest(digest_or_null, settings, rows, &out);
    else
        write_comparison(settings->comparison, rows, &out);
    char *text = writer_take_text(&out), *fitted = text ? fit_to_width(text + (*text == '\n')) : NULL;
    free(text);
    return fitted;
}

bool write_digest_text(const struct profile *profile, const struct report_settings *settings,
                       struct writer *out) {
    struct digest *digest = settings->comparison ? NULL : digest_new(profile, settings, WHOLE_DIGEST);
    if (!digest && !settings->comparison)
        return false;
    const locale_t locale = plain_numbers_begin();
    char *text = text_with(digest, settings, MOST_ROWS);
    for (uint32_t rows = MOST_ROWS; text && count_lines(text) > REPORT_LINES && rows-- > 0;) {
        free(text);
        text = text_with(digest, settings, rows);
    }
    plain_numbers_end(locale);
    const bool written = text != NULL;
    if (written)
        write_first_lines(text, out);
    free(text);
    digest_free(digest);
    return written;
}

#include "format/columns.h"
#include "format/digest_tables.h"

#include <inttypes.h>
#include <stdio.h>

enum { NUMBERS_WIDTH = 64 };
#define LEAST_SHARE 0.02

static struct duration_text text_of_value(double value, uint64_t unit, bool is_share) {
    struct duration_text share;
    snprintf(share.text, sizeof share.text, "%.1f%%", 100 * (is_share ? value : 0));
    return is_share ? share : text_of_amount(value, unit);
}

static void write_change(const struct change *change, const char *name, uint64_t unit, bool is_share,
                         struct writer *out) {
    const double before = change->means[BEFORE], after = change->means[AFTER];
    char difference[40], ratio[16] = "new";
    snprintf(difference, sizeof difference, "%s%s",
             after > before   ? "+"
             : after < before ? "-"
                              : "",
             text_of_value(change_size(change), unit, is_share).text);
    if (before > 0)
        snprintf(ratio, sizeof ratio, "%.2fx", after / before);
    writer_printf(out, "%9s %9s %10s %8s %9s  %-11s  ", text_of_value(before, unit, is_share).text,
                  text_of_value(after, unit, is_share).text, difference, ratio,
                  text_of_value(change->noise, unit, is_share).text,
                  !change_exceeds_noise(change) ? "in noise"
                  : change->fails               ? "grew, FAILS"
                  : after > before              ? "grew"
                                                : "shrank");
    write_end_of(name, REPORT_WIDTH - NUMBERS_WIDTH, out);
    writer_add_char(out, '\n');
}

static void write_event(const struct comparison *comparison, const struct compared_event *event,
                        uint32_t rows, struct writer *out) {
    writer_printf(out, "\n%9s %9s %10s %8s %9s  %-11s  %s\n", "before", "after", "change", "ratio", "noise",
                  "", strings_get(&comparison->names, event->name));
    write_change(&event->total,
                 event_named(strings_get(&comparison->names, event->name)) == EVENT_WALL ? "all but idle time"
                                                                                         : "all",
                 event->unit, false, out);
    const double both_totals =
        comparison->in_shares ? 2 : event->total.means[BEFORE] + event->total.means[AFTER];
    uint32_t shown = 0, unchanged = 0;
    for (const struct change *change = event->methods.items; change != ARRAY_END(&event->methods); change++) {
        const bool is_changed = change_exceeds_noise(change);
        if (!is_changed &&
            (change->passes_on || change->means[BEFORE] + change->means[AFTER] < LEAST_SHARE * both_totals))
            continue;
        if (is_changed ? shown++ < 2 * rows : unchanged++ < rows)
            write_change(change, strings_get(&comparison->names, change->name), event->unit,
                         comparison->in_shares, out);
    }
    if (shown > 2 * rows)
        writer_printf(out, "%" PRIu32 " more methods have changed; -o json has them\n", shown - 2 * rows);
    if (event->least_growth > 0.5)
        writer_printf(out,
                      "A method with a tenth of the total must grow by %.0f%% to exceed the noise. More "
                      "samples or more runs lower that\n",
                      100 * event->least_growth);
}

static void write_verdict(const struct comparison *comparison, struct writer *out) {
    for (const struct compared_event *event = comparison->events.items;
         event != ARRAY_END(&comparison->events); event++) {
        const struct change *worst = event->total.fails ? &event->total : NULL;
        for (uint32_t i = event->methods.count; i-- > 0;)
            worst = event->methods.items[i].fails ? &event->methods.items[i] : worst;
        if (!worst)
            continue;
        writer_printf(out, "\nFailed: %s grew by more than %g%%, and by more than the noise, in ",
                      strings_get(&comparison->names, event->name), 100 * comparison->limit);
        write_end_of(worst->name ? strings_get(&comparison->names, worst->name) : "all",
                     REPORT_WIDTH - NUMBERS_WIDTH - 16, out);
        writer_add_char(out, '\n');
        return;
    }
    writer_printf(out,
                  "\nPassed: nothing with a real share grew by more than %g%% and by more than the noise\n",
                  100 * comparison->limit);
}

void write_comparison(const struct comparison *comparison, uint32_t rows, struct writer *out) {
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct compared_side *runs = &comparison->sides[side];
        writer_add_text(out, side == BEFORE ? "Before: " : "After:  ");
        write_end_of(strings_get(&comparison->names, runs->name), REPORT_WIDTH / 2, out);
        if (runs->runs > 1)
            writer_printf(out, ", the mean of %" PRIu32 " runs", runs->runs);
        if (runs->duration > 0)
            writer_printf(out, ", %s long", text_of_amount(runs->duration, UNIT_NANOSECONDS).text);
        writer_add_char(out, '\n');
    }
    const double lengthening =
        share_of(comparison->sides[AFTER].duration, comparison->sides[BEFORE].duration);
    if (!comparison->in_shares && lengthening > 0 && (lengthening > 1.25 || lengthening < 0.8))
        writer_add_text(out, "If you chose those lengths, and not the program, compare with --shares\n");
    for (uint32_t i = 0; i < comparison->left_out.count && i < rows; i++)
        writer_printf(out, "Not compared, since only one side has it: %s\n",
                      strings_get(&comparison->names, comparison->left_out.items[i]));
    if (comparison->has_limit)
        write_verdict(comparison, out);
    for (uint32_t i = 0; i < comparison->events.count; i++)
        write_event(comparison, &comparison->events.items[i], rows, out);
}

/* One line per stack: its frames from the root, joined by semicolons, then a space and the count. A diff has
 * the baseline's count before that. Where there are several events, the first frame names one, so that their
 * units stay apart. */
#include "analysis/comparison.h"
#include "base/bytes.h"
#include "base/text.h"
#include "format/report.h"
#include "profile/calltree.h"
#include "profile/merge.h"

#include <stdlib.h>

static void add_count(struct writer *out, uint64_t number) {
    char digits[21], *const end = digits + sizeof digits, *at = end;
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    *--at = ' ';
    writer_add(out, at, (size_t)(end - at));
}

/* `path` ends in a semicolon. */
static void add_line(struct writer *out, const struct bytes *path, const struct call *call,
                     const struct report_settings *settings) {
    writer_add(out, path->data, path->size - 1);
    if (settings->baseline)
        add_count(out, call->count);
    add_count(out, settings->total || settings->baseline ? call->value : call->count);
    writer_add_char(out, '\n');
}

static void add_text(struct bytes *path, const char *text) {
    bytes_add(path, text, strlen(text));
}

static bool write_lines(const struct calltree *tree, const char *event_or_null,
                        const struct report_settings *settings, struct writer *out) {
    struct bytes path = {0};
    ARRAY(size_t) path_sizes = {0}; /* by depth */
    if (event_or_null) {
        add_text(&path, "[");
        add_text(&path, event_or_null);
        add_text(&path, "];");
    }
    bool complete = ARRAY_PUSH(&path_sizes, path.size);
    for (uint32_t depth = 0, id = 0; complete && (id = calltree_next(tree, id, &depth)) != 0;) {
        const struct call *call = &tree->calls.items[id];
        path_sizes.count = depth;
        path.size = path_sizes.items[depth - 1];
        add_text(&path, calltree_name(tree, call->caption));
        bytes_add(&path, ";", 1);
        complete = !path.out_of_memory && ARRAY_PUSH(&path_sizes, path.size);
        if (complete && (call->count || ((settings->total || settings->baseline) && call->value)))
            add_line(out, &path, call, settings);
    }
    free(path_sizes.items);
    free(path.data);
    return complete;
}

static bool write_event(const struct profile *profile, uint32_t event, const struct report_settings *settings,
                        struct writer *out) {
    char *name = strdup(profile_text(profile, profile->events.items[event].name));
    if (!name)
        return false;
    text_make_one_field(name);
    struct report_settings own = *settings;
    own.total |= !settings->baseline && report_counts_value(profile, event, settings);
    struct calltree tree;
    const bool written = calltree_build(&tree, profile, event, settings,
                                        settings->reversed_lines ? FROM_LEAVES : FROM_ROOTS) &&
                         write_lines(&tree, profile->events.count > 1 ? name : NULL, &own, out);
    calltree_clear(&tree);
    free(name);
    return written;
}

/* Puts the weights of one side of a diff in `count`, or those of the other in `value`. Each row's rounding
 * error from scaling is carried to the next row. */
static bool add_side(struct merger *both, const struct profile *side, bool total, bool as_value,
                     double scale) {
    struct profile view = *side;
    double carried = 0;
    view.samples.items = calloc(side->samples.count + 1UL, sizeof *view.samples.items);
    for (uint32_t i = 0; view.samples.items && i < side->samples.count; i++) {
        struct sample sample = side->samples.items[i];
        const uint64_t given = total ? sample.value : sample.count;
        const uint64_t weight =
            scale == 1 ? given : (uint64_t)(2 * (carried += (double)given * scale) + 1) / 2;
        carried -= scale == 1 ? 0 : (double)weight;
        sample.count = as_value ? 0 : weight;
        sample.value = as_value ? weight : 0;
        view.samples.items[i] = sample;
    }
    const bool added = view.samples.items && profile_merge(both, &view);
    free(view.samples.items);
    return added;
}

/* The earlier side is scaled to as many runs as the later one has. */
static double runs_ratio(const struct comparison *comparison_or_null) {
    return comparison_or_null
               ? (double)comparison_or_null->sides[AFTER].runs / comparison_or_null->sides[BEFORE].runs
               : 1;
}

bool write_collapsed(const struct profile *profile, const struct report_settings *settings,
                     struct writer *out) {
    struct merger both = {.profile = settings->baseline ? profile_new() : NULL, .grain = GRAIN_UNTIMED};
    bool written = !settings->baseline || (both.profile &&
                                           add_side(&both, settings->baseline, settings->total, false,
                                                    runs_ratio(settings->comparison)) &&
                                           add_side(&both, profile, settings->total, true, 1));
    const struct profile *shown = both.profile ? both.profile : profile;
    for (uint32_t event = 0; written && event < shown->events.count; event++)
        written = write_event(shown, event, settings, out);
    merger_clear(&both);
    profile_free(both.profile);
    return written;
}

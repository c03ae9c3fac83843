/* One line per stack: its frames from the root, joined by semicolons, then a space and the count. A diff has
 * the baseline's count before that. Where there are several events, the first frame names one, so that their
 * units stay apart. */
#include "base/text.h"
#include "format/writers.h"
#include "profile/calltree.h"
#include "profile/merge.h"

#include <inttypes.h>
#include <stdlib.h>

static void write_counts(const struct call *call, const struct report_settings *settings, FILE *out) {
    if (settings->baseline)
        fprintf(out, "%" PRIu64 " %" PRIu64 "\n", call->count, call->value);
    else
        fprintf(out, "%" PRIu64 "\n", settings->total ? call->value : call->count);
}

static bool write_lines(const struct calltree *tree, const char *event_or_null,
                        const struct report_settings *settings, FILE *out) {
    ARRAY(const char *) path = {0};
    bool complete = true;
    for (uint32_t depth = 0, id = 0; complete && (id = calltree_next(tree, id, &depth)) != 0;) {
        const struct call *call = &tree->calls.items[id];
        path.count = depth - 1;
        complete = ARRAY_PUSH(&path, calltree_name(tree, call->caption));
        if (!complete || !(call->count || ((settings->total || settings->baseline) && call->value)))
            continue;
        if (event_or_null)
            fprintf(out, "[%s];", event_or_null);
        for (uint32_t i = 0; i < depth; i++) {
            fputs_unlocked(path.items[i], out);
            fputc_unlocked(i + 1 < depth ? ';' : ' ', out);
        }
        write_counts(call, settings, out);
    }
    free(path.items);
    return complete;
}

static bool write_event(const struct profile *profile, uint32_t event, const struct report_settings *settings,
                        FILE *out) {
    char *name = strdup(profile_text(profile, profile->events.items[event].name));
    if (!name)
        return false;
    text_make_one_field(name);
    struct calltree tree;
    const bool written = calltree_build(&tree, profile, event, settings,
                                        settings->reversed_lines ? FROM_LEAVES : FROM_ROOTS) &&
                         write_lines(&tree, profile->events.count > 1 ? name : NULL, settings, out);
    calltree_clear(&tree);
    free(name);
    return written;
}

/* Puts the weights of one side of a diff in `count`, or those of the other in `value`. */
static bool add_side(struct merger *both, const struct profile *side, bool total, bool as_value) {
    struct profile view = *side;
    view.samples.items = calloc(side->samples.count + 1UL, sizeof *view.samples.items);
    for (uint32_t i = 0; view.samples.items && i < side->samples.count; i++) {
        struct sample sample = side->samples.items[i];
        const uint64_t weight = total ? sample.value : sample.count;
        sample.count = as_value ? 0 : weight;
        sample.value = as_value ? weight : 0;
        view.samples.items[i] = sample;
    }
    const bool added = view.samples.items && profile_merge(both, &view);
    free(view.samples.items);
    return added;
}

bool write_collapsed(const struct profile *profile, const struct report_settings *settings, FILE *out) {
    struct merger both = {.profile = settings->baseline ? profile_new() : NULL, .grain = GRAIN_UNTIMED};
    bool written =
        !settings->baseline || (both.profile && add_side(&both, settings->baseline, settings->total, false) &&
                                add_side(&both, profile, settings->total, true));
    const struct profile *shown = both.profile ? both.profile : profile;
    flockfile(out);
    for (uint32_t event = 0; written && event < shown->events.count; event++)
        written = write_event(shown, event, settings, out);
    funlockfile(out);
    merger_clear(&both);
    profile_free(both.profile);
    return written;
}

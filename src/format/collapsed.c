/* One line per stack: its frames from the root, joined by semicolons, then a space and the count.
 * Where there are several events, the first frame names one, so that their units stay apart. */
#include "base/text.h"
#include "format/writers.h"
#include "profile/calltree.h"

#include <inttypes.h>
#include <stdlib.h>

static bool write_lines(const struct calltree *tree, const char *event_or_null, bool total, FILE *out) {
    ARRAY(const char *) path = {0};
    bool complete = true;
    for (uint32_t depth = 0, id = 0; complete && (id = calltree_next(tree, id, &depth)) != 0;) {
        const struct call *call = &tree->calls.items[id];
        path.count = depth - 1;
        complete = ARRAY_PUSH(&path, calltree_name(tree, call->caption));
        if (!complete || !call->count)
            continue;
        if (event_or_null)
            fprintf(out, "[%s];", event_or_null);
        for (uint32_t i = 0; i < depth; i++) {
            fputs_unlocked(path.items[i], out);
            fputc_unlocked(i + 1 < depth ? ';' : ' ', out);
        }
        fprintf(out, "%" PRIu64 "\n", total ? call->value : call->count);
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
    const bool written = calltree_build(&tree, profile, event, settings, KINDS_AS_SUFFIX) &&
                         write_lines(&tree, profile->events.count > 1 ? name : NULL, settings->total, out);
    calltree_clear(&tree);
    free(name);
    return written;
}

bool write_collapsed(const struct profile *profile, const struct report_settings *settings, FILE *out) {
    bool written = true;
    flockfile(out);
    for (uint32_t event = 0; written && event < profile->events.count; event++)
        written = write_event(profile, event, settings, out);
    funlockfile(out);
    return written;
}

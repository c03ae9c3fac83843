/* One line per stack: its frames from the root, joined by semicolons, then a space and the count. */
#include "format/writers.h"
#include "profile/calltree.h"

#include <inttypes.h>
#include <stdlib.h>

static bool write_lines(const struct calltree *tree, bool total, FILE *out) {
    ARRAY(const char *) path = {0};
    bool complete = true;
    for (uint32_t depth = 0, id = 0; complete && (id = calltree_next(tree, id, &depth)) != 0;) {
        const struct call *call = &tree->calls.items[id];
        path.count = depth - 1;
        complete = ARRAY_PUSH(&path, calltree_name(tree, call->caption));
        if (!complete || !call->count)
            continue;
        for (uint32_t i = 0; i < depth; i++) {
            fputs_unlocked(path.items[i], out);
            fputc_unlocked(i + 1 < depth ? ';' : ' ', out);
        }
        fprintf(out, "%" PRIu64 "\n", total ? call->value : call->count);
    }
    free(path.items);
    return complete;
}

bool write_collapsed(const struct profile *profile, const struct report_settings *settings, FILE *out) {
    struct calltree tree;
    flockfile(out);
    const bool written = calltree_build(&tree, profile, 0, settings, KINDS_AS_SUFFIX) &&
                         write_lines(&tree, settings->total, out);
    funlockfile(out);
    calltree_clear(&tree);
    return written;
}

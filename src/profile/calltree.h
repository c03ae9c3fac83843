/* A profile as it is to be shown: filtered, named in one style, and merged where the names are equal.
 * Labels and threads become root frames. */
#pragma once
#include "base/settings.h"
#include "profile/profile.h"

#define HELD_BY "held by "
#define HOLDER_OPENING "[" HELD_BY

struct caption {
    uint32_t name; /* in `names` */
    uint32_t kind; /* of the first frame that had this name */
};

/* Call 0 is the root, which has no caption. Siblings are in order of name. */
struct call {
    uint32_t parent, first_child, next_sibling;
    uint32_t caption;
    uint64_t count, value; /* of the samples that end here */
};

struct calltree {
    struct strings names;
    ARRAY(struct caption) captions;
    ARRAY(struct call) calls;
    uint64_t count, value;
};

enum direction { FROM_ROOTS, FROM_LEAVES };

/* False when memory runs out. Call calltree_clear either way. */
bool calltree_build(struct calltree *tree, const struct profile *profile, uint32_t event,
                    const struct report_settings *settings, enum direction direction);
void calltree_clear(struct calltree *tree);

/* The call after this one, parents before children, or 0 at the end. `depth` is kept up to date. */
uint32_t calltree_next(const struct calltree *tree, uint32_t call, uint32_t *depth);

static inline const char *calltree_name(const struct calltree *tree, uint32_t caption) {
    return strings_get(&tree->names, tree->captions.items[caption].name);
}

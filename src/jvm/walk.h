/* Walks one mixed stack: native frames, stubs and Java frames, in the order in which they were called. */
#pragma once
#include "jvm/hotspot.h"
#include "native/unwind.h"

struct walker {
    const struct hotspot *vm;
    struct store *store;
    struct unwinder native;
    bool with_launcher; /* keep the native frames that called the thread's first Java method */
    struct table sites;
};

/* `thread` is the JVM's own object for the thread, or 0. Where the walk cannot go on, the trace gets a marker
 * that says why. Signal-safe; needs the peek guard. */
void walk_stack(struct walker *walker, uintptr_t thread, struct registers *registers, struct trace *trace);

/* Walks one mixed stack: native frames, stubs and Java frames, in the order in which they were called.
 * Where a walk cannot go on, the trace gets a marker that says why. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/sites.h"
#include "native/symbols.h"
#include "native/unwind.h"

struct walker {
    const struct hotspot *vm;
    struct store *store;
    struct unwinder native;
    bool is_mixed; /* keep the native frames below the first Java method, and the JVM's between two */
    bool with_receivers, with_addresses; /* add a leaf frame: the receiver's class, the interrupted pc */
    struct code_range compilers[2]; /* compile_method of C2 and C1, for insert_compiled_method; or empty */
    struct sites sites;
};

/* `thread` is the JVM's own object for the thread, or 0. It must not run meanwhile, unless it is the caller.
 */
void walk_stack(struct walker *walker, uintptr_t thread, struct registers *registers, struct trace *trace);

/* Only the Java frames of a thread that has called the JVM or native code. */
void walk_java_frames(struct walker *walker, uintptr_t thread, struct trace *trace);

/* The frames of a virtual thread that is not mounted. There are none if it has not begun or has ended. */
void walk_frozen(struct walker *walker, uintptr_t top_chunk, struct trace *trace);

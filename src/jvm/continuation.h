/* Where a virtual thread's frozen frames are: in stack chunks, which are objects in the Java heap.
 * Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/frame.h"
#include "jvm/heap.h"

/* The point on a carrier's stack at which a continuation was entered. */
struct mount {
    uintptr_t top_chunk;
    struct java_frame carrier; /* the caller of Continuation.enterSpecial */
};

/* Finds the mount for a frame of `thread` that returns to the barrier. False if the data is inconsistent. */
bool mount_find(const struct hotspot *vm, uintptr_t thread, const struct stack_memory *stack,
                struct java_frame barrier, struct mount *mount);

struct chunk {
    struct stack_memory stack;
    uintptr_t bottom;
    struct java_frame frame; /* the top one at first; its sp is 0 after the last */
    uintptr_t parent;        /* has the callers, or is 0 */
};

/* False if the object is no chunk. */
bool chunk_open(const struct hotspot *vm, uintptr_t object, struct chunk *chunk);

/* Moves on to the caller. `blob_or_null` is NULL for an interpreted frame. */
void chunk_step(const struct hotspot *vm, struct chunk *chunk, const struct blob *blob_or_null);

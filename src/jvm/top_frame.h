/* Finds the caller of a frame that may be half built or half removed: the one that a signal interrupted,
 * or one that called C without telling the JVM. The code at the pc says where the return address should
 * be, and no answer counts unless the frames below it fit. Signal-safe; needs the peek guard. Each CPU has
 * its own. */
#pragma once
#include "jvm/frame.h"

struct top_frame {
    const struct hotspot *vm;
    const struct stack_memory *stack;
    const struct registers *registers;
    /* Results */
    struct java_frame caller;
    uintptr_t method, bytecode; /* in the interpreter; no method if it has already returned */
};

/* The instruction of an interpreter entry that begins the frame, or `end`. */
uintptr_t top_frame_find_push(uintptr_t begin, uintptr_t end);

bool top_frame_in_interpreter(struct top_frame *top);

/* The caller of a stub may be native code, or another stub without a fixed frame. */
bool top_frame_in_blob(struct top_frame *top, const struct blob *blob);

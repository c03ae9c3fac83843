/* Walks native frames. Signal-safe; needs the peek guard. */
#pragma once
#include "native/modules.h"
#include "native/registers.h"

enum native_frames {
    NATIVE_BY_CFI,
    NATIVE_BY_FRAME_POINTER,
    NATIVE_BY_LIBUNWIND,
    NATIVE_HIDDEN, /* walked by CFI to reach what lies below, but not recorded */
};

struct unwinder {
    struct modules *modules;
    enum native_frames frames;
    uintptr_t generated_low, generated_high; /* code that a JIT wrote and another walker understands */
    struct foreign_code *foreign;            /* NULL for a stack of this process */
};

enum unwind_end {
    UNWIND_ROOT,      /* the thread's first frame, or the trace is full */
    UNWIND_GENERATED, /* `registers` now describe a frame in generated code */
    UNWIND_BROKEN,
};

enum unwind_end unwind_native(const struct unwinder *unwinder, const struct stack_memory *stack,
                              struct registers *registers, struct trace *trace);

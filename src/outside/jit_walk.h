/* Walks the frames of code that a JIT other than HotSpot's has written. Needs the peek guard. */
#pragma once
#include "native/registers.h"
#include "outside/address_space.h"

struct jit_walk {
    struct space *space;
    struct store *store;
    const struct stack_memory *stack;
    bool *has_nameless_code; /* set if a frame is not in the perf map */
};

/* Adds frames for as long as they are in generated code. True if `registers` then describe a native frame. */
bool jit_walk(const struct jit_walk *walk, struct registers *registers, struct trace *trace);

/* Each architecture has its own jit_step.c. A step that does not apply returns false and changes nothing. */

/* For a frame that the frame pointer does not describe: one that is half built or was never made. */
bool jit_step_without_frame(const struct jit_walk *walk, const struct jit_function *function,
                            struct registers *registers);

/* The caller's stack pointer, from the address of a frame's record. 0 if it cannot be told. */
uintptr_t jit_frame_end(const struct jit_function *function, uintptr_t fp);

/* Helpers for jit_step.c. */

/* From our copy of its file, or else from the process. False if neither can be read. */
bool jit_read_code(const struct jit_walk *walk, uintptr_t address, void *to, size_t size);

/* Whether the address is in code, and follows a call as far as that can be told. */
bool jit_may_return_to(const struct jit_walk *walk, uintptr_t address);

/* CPython calls its interpreter through a copy of a few instructions, one for each Python function. */
bool jit_is_python_trampoline(const struct jit_function *function);

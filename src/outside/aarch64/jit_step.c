#include "outside/jit_walk.h"

/* Once the function has made a call, the link register points into it. Once it has a frame, the record has
 * the same address as the register. */
bool jit_step_without_frame(const struct jit_walk *walk, const struct jit_function *function,
                            struct registers *registers) {
    const uintptr_t link = without_signature(registers->value[DWARF_LINK]), fp = registers->value[DWARF_FP];
    if (!registers->interrupted || !function->name || link - function->start < function->size ||
        link == stack_return(walk->stack, fp, 1) || !jit_may_return_to(walk, link))
        return false;
    registers_return_to(registers, link, 0, fp);
    return true;
}

/* A record may lie anywhere in its frame. */
uintptr_t jit_frame_end(const struct jit_function *function, uintptr_t fp) {
    return jit_is_python_trampoline(function) ? fp + 2 * sizeof fp : 0;
}

#include "outside/jit_walk.h"

#include "base/text.h"

#include <string.h>

enum { MAX_FRAMES = 1 << 15 };

bool jit_read_code(const struct jit_walk *walk, uintptr_t address, void *to, size_t size) {
    const uintptr_t copy = code_in_reach(&walk->space->code, address);
    if (copy)
        peek_copy(to, copy, size);
    return copy || code_cache_read(&walk->space->generated, walk->space->pid, address, to, size);
}

bool jit_may_return_to(const struct jit_walk *walk, uintptr_t address) {
    uint64_t before[2];
    return space_region_at(walk->space, address - 1) &&
           (!jit_read_code(walk, address - sizeof before, before, sizeof before) ||
            follows_call((uintptr_t)before + sizeof before));
}

bool jit_is_python_trampoline(const struct jit_function *function) {
    return function->name && starts_with(function->name, "py::");
}

static bool step_by_record(const struct jit_walk *walk, const struct jit_function *function,
                           struct registers *registers) {
    const uintptr_t fp = registers->value[DWARF_FP], pc = stack_return(walk->stack, fp, 1),
                    callers_fp = stack_word(walk->stack, fp, 0), sp = jit_frame_end(function, fp);
    if (fp < registers->value[DWARF_SP] || !space_region_at(walk->space, pc - 1) || (!sp && callers_fp <= fp))
        return false;
    registers_from_frame(registers, pc, sp, callers_fp);
    return true;
}

/* Frames without names share one marker. */
static void push_frame(const struct jit_walk *walk, const struct jit_function *function,
                       struct trace *trace) {
    const uint32_t name =
        function->name ? store_name(walk->store, function->name, strlen(function->name)) : 0;
    const raw_frame frame =
        name ? raw_make(RAW_STUB, name, 0) : raw_marker(function->name ? MARKER_OVERFLOW : MARKER_UNKNOWN);
    *walk->has_nameless_code |= !function->name;
    if (name || !trace->depth || trace->frames[trace->depth - 1] != frame)
        trace_push(trace, frame);
}

bool jit_walk(const struct jit_walk *walk, struct registers *registers, struct trace *trace) {
    for (unsigned i = 0; i < MAX_FRAMES && !trace->overrun; i++) {
        struct jit_function function;
        if (!space_find_generated(walk->space, registers->value[DWARF_PC] - !registers->interrupted,
                                  &function))
            return i > 0;
        push_frame(walk, &function, trace);
        if (!jit_step_without_frame(walk, &function, registers) &&
            !step_by_record(walk, &function, registers))
            return false;
    }
    return false;
}

#include "native/prologue.h"

enum {
    MAX_PROLOGUE_BYTES = 192,
    SET_FP = 0xe58948,
    LOWER_SP_BY_BYTE = 0xec8348,
    LOWER_SP_BY_WORD = 0xec8148,
    OPCODE_BYTES = 3
};

static uint32_t opcode_at(uintptr_t code) {
    return peek32(code) & 0xffffff;
}

/* The registers that the function saves lie just below its frame pointer. */
static uintptr_t bytes_pushed(const struct cfi_rule *rule) {
    int lowest = -rule->cfa_offset;
    for (unsigned i = 0; i < PRESERVED_REGISTERS; i++)
        if (rule->saved[i].how == SAVED_AT_CFA && rule->saved[i].offset < lowest)
            lowest = rule->saved[i].offset;
    return (uintptr_t)(-lowest - rule->cfa_offset);
}

static bool is_frame_pointer(const struct stack_memory *stack, uintptr_t fp, struct foreign_code *foreign) {
    const uintptr_t return_address = stack_word(stack, fp, 1);
    return return_address && follows_call(code_in_reach(foreign, return_address));
}

/* A large frame is made in several steps. */
uintptr_t prologue_frame_pointer(uintptr_t eh_frame_hdr, uintptr_t pc, uintptr_t sp,
                                 const struct cfi_rule *rule, const struct stack_memory *stack,
                                 struct foreign_code *foreign_or_null) {
    struct fde fde;
    if (!eh_frame_find(eh_frame_hdr, pc, &fde))
        return 0;
    const uintptr_t end = pc < fde.function + MAX_PROLOGUE_BYTES ? pc : fde.function + MAX_PROLOGUE_BYTES,
                    without_locals = sp + bytes_pushed(rule);
    uintptr_t code = fde.function, fp = without_locals;
    while (code < end && opcode_at(code) != SET_FP)
        code++;
    if (code == end)
        return 0;
    for (; code < end; code++) {
        const uint32_t opcode = opcode_at(code);
        if (opcode != LOWER_SP_BY_BYTE && opcode != LOWER_SP_BY_WORD)
            continue;
        fp += opcode == LOWER_SP_BY_BYTE ? peek8(code + OPCODE_BYTES) : peek32(code + OPCODE_BYTES);
        if (is_frame_pointer(stack, fp, foreign_or_null))
            return fp;
    }
    return fp == without_locals && is_frame_pointer(stack, fp, foreign_or_null) ? fp : 0;
}

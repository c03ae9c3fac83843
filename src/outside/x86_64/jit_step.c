#include "outside/jit_walk.h"

#include <string.h>

enum {
    WORD = sizeof(uintptr_t),
    RETURN = 0xc3,
    RETURN_AND_POP = 0xc2,
    PROLOGUE_BYTES = 4,
    PROLOGUE_REACH = 128, /* checks of the arguments and of the code's state may come first */
    EPILOGUE_REACH = 48,  /* and so may the dropping of arguments, before the return */
    MAX_CODE_BYTES = 1 << 14,
};

enum { HAS_FRAME = -1 };

/* Before 3.13 it is "sub rsp, 8; call rcx; add rsp, 8; ret", perhaps after an endbr64. Its size tells it from
 * the later one, which sets the frame pointer. */
static int words_in_trampoline(const struct jit_function *function, uintptr_t pc) {
    enum { BYTES = 11, BYTES_WITH_LANDING = 15, CALL_TO_END = 7 };
    const uintptr_t left = function->start + function->size - pc;
    if (function->size != BYTES && function->size != BYTES_WITH_LANDING)
        return HAS_FRAME;
    return left <= CALL_TO_END && left > 1;
}

/* "push rbp; mov rbp, rsp", in either encoding. */
static bool is_prologue(const uint8_t *code) {
    return memcmp(code, "\x55\x48\x89\xe5", PROLOGUE_BYTES) == 0 ||
           memcmp(code, "\x55\x48\x8b\xec", PROLOGUE_BYTES) == 0;
}

/* "mov rsp, rbp; pop rbp", likewise. */
static bool is_epilogue(const uint8_t *code) {
    return memcmp(code, "\x48\x89\xec\x5d", PROLOGUE_BYTES) == 0 ||
           memcmp(code, "\x48\x8b\xe5\x5d", PROLOGUE_BYTES) == 0;
}

static bool was_called_from(const struct jit_walk *walk, const struct jit_function *function,
                            uintptr_t address) {
    uint8_t before[16];
    const uintptr_t end = (uintptr_t)before + sizeof before;
    return space_region_at(walk->space, address - 1) &&
           jit_read_code(walk, address - sizeof before, before, sizeof before) &&
           direct_call_target(end) - end + address == function->start;
}

/* The words that lie on the stack above the return address. A word at sp that looks like one may be left from
 * an earlier call, so the code must show that there is no frame. Compiled functions make theirs at once or
 * take one over, but the builtins in a file make one only on the paths that need it. */
static int words_at_top(const struct jit_walk *walk, const struct jit_function *function,
                        const struct registers *registers) {
    const uintptr_t pc = registers->value[DWARF_PC], offset = pc - function->start;
    const bool is_builtin = code_in_reach(&walk->space->code, pc) != 0;
    const size_t reach = is_builtin ? MAX_CODE_BYTES : PROLOGUE_REACH,
                 behind = offset < reach ? offset : reach, left = function->size - offset,
                 ahead = left < PROLOGUE_REACH ? left : PROLOGUE_REACH;
    uint8_t code[MAX_CODE_BYTES + PROLOGUE_REACH + PROLOGUE_BYTES];
    memset(code + behind + ahead, 0, PROLOGUE_BYTES);
    if (!jit_read_code(walk, pc - behind, code, behind + ahead))
        return HAS_FRAME;
    if (code[behind] == RETURN || code[behind] == RETURN_AND_POP || is_prologue(code + behind))
        return 0;
    if (behind && is_prologue(code + behind - 1))
        return 1;
    for (size_t back = PROLOGUE_BYTES; back <= behind; back++) {
        if (is_prologue(code + behind - back))
            return HAS_FRAME;
        if (is_epilogue(code + behind - back))
            return is_builtin || back <= EPILOGUE_REACH ? 0 : HAS_FRAME;
    }
    for (size_t at = behind; offset < PROLOGUE_REACH && at < PROLOGUE_REACH && at < behind + ahead; at++)
        if (is_prologue(code + at))
            return 0;
    return behind == offset &&
                   (is_builtin ||
                    was_called_from(walk, function, stack_word(walk->stack, registers->value[DWARF_SP], 0)))
               ? 0
               : HAS_FRAME;
}

bool jit_step_without_frame(const struct jit_walk *walk, const struct jit_function *function,
                            struct registers *registers) {
    const uintptr_t pc = registers->value[DWARF_PC], sp = registers->value[DWARF_SP];
    int words = jit_is_python_trampoline(function) ? words_in_trampoline(function, pc) : HAS_FRAME;
    const bool is_certain = words != HAS_FRAME;
    if (!is_certain && registers->interrupted && function->name)
        words = words_at_top(walk, function, registers);
    if (words == HAS_FRAME)
        return false;
    const uintptr_t caller = stack_word(walk->stack, sp, words);
    if (!is_certain && !jit_may_return_to(walk, caller))
        return false;
    registers_return_to(registers, caller, sp + (uintptr_t)(words + 1) * WORD, registers->value[DWARF_FP]);
    return true;
}

uintptr_t jit_frame_end(const struct jit_function *function, uintptr_t fp) {
    (void)function;
    return fp + 2 * sizeof fp;
}

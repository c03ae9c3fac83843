/* See native/trap.h. The handler's frame lies just below sp, so the handler cannot emulate a push. */
#pragma once
#include "native/registers.h"

typedef uint32_t trap_code;
enum { TRAP_UNDEFINED = 0x736e, DWARF_FIRST_ARGUMENT = 0, DWARF_THIRD_ARGUMENT = 2 };

/* "add x29, sp, N" or "sub sp, sp, N"; or the ret of a function that does nothing */
static inline bool trap_can_displace(trap_code code) {
    const uint32_t without_constant = code & 0xffc003ff;
    return without_constant == 0x910003fd || without_constant == 0xd10003ff || code == 0xd65f03c0;
}

static inline bool keeps_arguments(uint32_t instruction) {
    const bool is_hint = (instruction & 0xfffff01f) == 0xd503201f,
               is_push = (instruction & 0x3a4003e0) == 0x280003e0,
               is_load = (instruction & 0xffc00000) == 0xf9400000,
               is_arithmetic =
                   (instruction & 0x1c000000) == 0x10000000 || (instruction & 0x0e000000) == 0x0a000000;
    const unsigned result = bits_of(instruction, 0, 5);
    return is_hint || is_push ||
           ((is_load || is_arithmetic) && result != DWARF_FIRST_ARGUMENT && result != DWARF_THIRD_ARGUMENT);
}

static inline uintptr_t trap_site(uintptr_t function) {
    while (!trap_can_displace(peek32(function)) && keeps_arguments(peek32(function)))
        function += INSTRUCTION_BYTES;
    return function;
}

static inline void trap_resume(ucontext_t *context, trap_code displaced) {
    mcontext_t *registers = &context->uc_mcontext;
    if (is_return(displaced)) {
        registers->pc = registers->regs[DWARF_LINK];
        return;
    }
    if (bits_of(displaced, 0, 5) == DWARF_SP)
        registers->sp -= bits_of(displaced, 10, 12);
    else
        registers->regs[DWARF_FP] = registers->sp + bits_of(displaced, 10, 12);
    context_skip(context, sizeof displaced);
}

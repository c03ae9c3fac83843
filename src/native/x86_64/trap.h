/* See native/trap.h. */
#pragma once
#include "native/registers.h"

typedef uint8_t trap_code;
enum { TRAP_UNDEFINED = 0xd6, DWARF_FIRST_ARGUMENT = 5, DWARF_THIRD_ARGUMENT = DWARF_RDX };

static inline uintptr_t trap_site(uintptr_t function) {
    const uint32_t branch_target_mark = 0xfa1e0ff3;
    return peek32(function) == branch_target_mark ? function + sizeof branch_target_mark : function;
}

static inline bool trap_can_displace(trap_code code) {
    return code == 0x55; /* push rbp */
}

static inline void trap_resume(ucontext_t *context, trap_code displaced) {
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RSP] -= (greg_t)sizeof *registers;
    *(greg_t *)registers[REG_RSP] = registers[REG_RBP];
    context_skip(context, sizeof displaced);
}

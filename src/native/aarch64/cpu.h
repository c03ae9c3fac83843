/* What is particular to AArch64 in native frames. native/registers.h says what each name is for. */
#pragma once
#include "native/aarch64/instruction.h"
#include "sigsafe/peek.h"

#include <elf.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum {
    DWARF_RESULT = 0,
    DWARF_X19 = 19,
    DWARF_FP = 29,
    DWARF_LINK = 30,
    DWARF_SP = 31,
    DWARF_PC = 32,
    DWARF_REGISTERS
};

enum { RED_ZONE_BYTES = 0, RETURN_BY_DEFAULT_IN_REGISTER = true };
enum {
    RELOCATION_OF_CALL = R_AARCH64_JUMP_SLOT,
    RELOCATION_OF_ADDRESS = R_AARCH64_GLOB_DAT,
    RELOCATION_IN_DATA = R_AARCH64_ABS64
};

typedef int32_t saved_offset; /* gcc saves registers below the locals, however large */
enum { PRESERVED_REGISTERS = 12 };
static const uint8_t preserved_registers[PRESERVED_REGISTERS] = {DWARF_PC, DWARF_FP, 19, 20, 21, 22,
                                                                 23,       24,       25, 26, 27, 28};

static inline uintptr_t context_register(const ucontext_t *context, unsigned dwarf_register) {
    const mcontext_t *saved = &context->uc_mcontext;
    return dwarf_register < DWARF_SP    ? saved->regs[dwarf_register]
           : dwarf_register == DWARF_SP ? saved->sp
                                        : saved->pc;
}

static inline uintptr_t thread_pointer(void) {
    return (uintptr_t)__builtin_thread_pointer();
}

#define READ_PC_AND_SP(pc, sp) __asm__ volatile("adr %0, 1f\n1:\tmov %1, sp" : "=r"(pc), "=r"(sp))

/* xpaclri, which does nothing to an unsigned address, and on a processor without pointer authentication. */
static inline uintptr_t without_signature(uintptr_t return_address) {
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link));
    return link;
}

static inline uintptr_t direct_call_target(uintptr_t return_address) {
    enum { LOAD_TARGET = 0x58000048 }; /* ldr x8, 8 bytes on: how HotSpot's trampolines reach further */
    const uintptr_t call = return_address - INSTRUCTION_BYTES;
    const uint32_t instruction = peek32(call);
    const uintptr_t target = is_direct_call(instruction) ? branch_target(call, instruction, 0, 26) : 0;
    return target && peek32(target) == LOAD_TARGET ? peek64(target + 8) : target;
}

static inline bool follows_call(uintptr_t return_address) {
    const uint32_t instruction = peek32(return_address - INSTRUCTION_BYTES);
    return return_address % INSTRUCTION_BYTES == 0 &&
           (is_direct_call(instruction) || is_indirect_call(instruction));
}

static inline bool follows_system_call(uintptr_t pc) {
    return peek32(pc - INSTRUCTION_BYTES) == 0xd4000001;
}

static inline uintptr_t mask_of_system_call(const ucontext_t *context) {
    return context->uc_mcontext.regs[8] == SYS_rt_sigprocmask ? context->uc_mcontext.regs[1] : 0;
}

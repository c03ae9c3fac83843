/* The registers that --regs can keep, by perf's names. */
#pragma once
#include <asm/perf_regs.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

struct named_register {
    const char *name;
    uint8_t bit;     /* in sample_regs_user */
    uint16_t offset; /* in a signal's mcontext_t */
};

// clang-format off
#if defined __x86_64__
enum { SAMPLED_SP = PERF_REG_X86_SP, SAMPLED_PC = PERF_REG_X86_IP, BREAKPOINTS_CAN_SIGNAL = 1 };
#define ROW(name, bit, place) {name, PERF_REG_X86_##bit, offsetof(mcontext_t, gregs[REG_##place])}
static const struct named_register named_registers[] = {
    ROW("ax", AX, RAX), ROW("bx", BX, RBX), ROW("cx", CX, RCX), ROW("dx", DX, RDX), ROW("si", SI, RSI),
    ROW("di", DI, RDI), ROW("bp", BP, RBP), ROW("sp", SP, RSP), ROW("ip", IP, RIP),
    ROW("r8", R8, R8), ROW("r9", R9, R9), ROW("r10", R10, R10), ROW("r11", R11, R11), ROW("r12", R12, R12),
    ROW("r13", R13, R13), ROW("r14", R14, R14), ROW("r15", R15, R15),
};
#elif defined __aarch64__
enum { SAMPLED_SP = PERF_REG_ARM64_SP, SAMPLED_PC = PERF_REG_ARM64_PC };
enum { BREAKPOINTS_CAN_SIGNAL = 0 }; /* the kernel would step into the handler, not over the instruction */
#define ROW(n) {"x" #n, PERF_REG_ARM64_X##n, offsetof(mcontext_t, regs[n])}
static const struct named_register named_registers[] = {
    ROW(0), ROW(1), ROW(2), ROW(3), ROW(4), ROW(5), ROW(6), ROW(7), ROW(8), ROW(9),
    ROW(10), ROW(11), ROW(12), ROW(13), ROW(14), ROW(15), ROW(16), ROW(17), ROW(18), ROW(19),
    ROW(20), ROW(21), ROW(22), ROW(23), ROW(24), ROW(25), ROW(26), ROW(27), ROW(28), ROW(29),
    {"lr", PERF_REG_ARM64_LR, offsetof(mcontext_t, regs[30])},
    {"sp", PERF_REG_ARM64_SP, offsetof(mcontext_t, sp)},
    {"pc", PERF_REG_ARM64_PC, offsetof(mcontext_t, pc)},
};
#endif
#undef ROW
// clang-format on

static inline uint64_t register_in_context(const ucontext_t *context, unsigned row) {
    return *(const uint64_t *)((const char *)&context->uc_mcontext + named_registers[row].offset);
}

/* Gives the register's earlier value. */
static inline uint64_t register_exchange(ucontext_t *context, unsigned bit, uint64_t value) {
    unsigned row = 0;
    while (named_registers[row].bit != bit)
        row++;
    const uint64_t earlier = register_in_context(context, row);
    *(uint64_t *)((char *)&context->uc_mcontext + named_registers[row].offset) = value;
    return earlier;
}

/* Where a register is among those of a sample. */
static inline unsigned register_place(uint64_t sampled, unsigned bit) {
    unsigned place = 0;
    while (bit-- > 0)
        place += sampled >> bit & 1;
    return place;
}

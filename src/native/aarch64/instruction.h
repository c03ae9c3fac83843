/* The fields of an A64 instruction. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { INSTRUCTION_BYTES = 4 };

static inline uint32_t bits_of(uint32_t instruction, unsigned lowest, unsigned count) {
    return instruction >> lowest & ((1U << count) - 1);
}

/* Sign-extended, to be added to an address. */
static inline uintptr_t signed_bits_of(uint32_t instruction, unsigned lowest, unsigned count) {
    const uintptr_t sign = (uintptr_t)1 << (count - 1);
    return (bits_of(instruction, lowest, count) ^ sign) - sign;
}

static inline uintptr_t branch_target(uintptr_t pc, uint32_t instruction, unsigned lowest, unsigned count) {
    return pc + signed_bits_of(instruction, lowest, count) * INSTRUCTION_BYTES;
}

static inline bool is_direct_jump(uint32_t instruction) {
    return (instruction & 0xfc000000) == 0x14000000;
}

static inline bool is_direct_call(uint32_t instruction) {
    return (instruction & 0xfc000000) == 0x94000000;
}

/* This and the next two include the forms that authenticate their target. */
static inline bool is_indirect_jump(uint32_t instruction) {
    return (instruction & 0xfeff0000) == 0xd61f0000;
}

static inline bool is_indirect_call(uint32_t instruction) {
    return (instruction & 0xfeff0000) == 0xd63f0000;
}

static inline bool is_return(uint32_t instruction) {
    return (instruction & 0xffff0000) == 0xd65f0000;
}

/* Splits off one instruction of 64-bit code. Signal-safe; needs the peek guard. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { X86_SP = 4, X86_FP = 5, X86_NO_REGISTER = 0xff };

/* Opcodes behind 0F are X86_ESCAPED plus their byte. Those of longer escapes, and of AVX, are all X86_VECTOR.
 */
enum { X86_ESCAPED = 0x100, X86_VECTOR = 0x200 };

/* Registers have the processor's numbers. */
struct x86_instruction {
    uintptr_t next;
    uint16_t opcode;
    uint8_t reg;    /* of the ModRM byte, where it may extend the opcode; or else the opcode's low bits */
    uint8_t direct; /* the other operand, if it is a register */
    uint8_t base;   /* or the base of its address, if that has no index */
    bool from_pc;   /* or that it is relative to the next instruction */
    int32_t displacement, immediate;
};

/* False if it is none. */
bool x86_decode(uintptr_t pc, struct x86_instruction *instruction);

/* What is particular to AArch64 in HotSpot's complete frames and its pointers. */
#pragma once
#include "native/registers.h"

/* Slots of a frame that the JVM's tables may not state: words from the frame pointer, or below the method's.
 */
enum { USUAL_CALL_WRAPPER_SLOT = -8, LOCALS_BELOW_METHOD = 5 };

/* Generational ZGC keeps the address above 16 bits of colours. */
static inline uintptr_t zgc_address(uintptr_t pointer) {
    return pointer >> 16;
}

/* An interpreted caller's sp leaves room for its largest operand stack, and the callee's frame is built in
 * the unused part of that room. So the sp that a callee saves can lie below the callee's own fp. */
static inline uintptr_t caller_sp_above(uintptr_t fp, uintptr_t saved) {
    enum { MAX_OPERAND_BYTES = 1 << 20 };
    return fp - saved < MAX_OPERAND_BYTES ? fp + 2 * sizeof fp : saved;
}

/* Where a thread keeps its innermost continuation entry, or 0. The barrier begins with ldr x8, [x28, that].
 */
static inline uintptr_t entry_offset_in_barrier(uintptr_t barrier) {
    const uint32_t instruction = peek32(barrier);
    return (instruction & 0xffc003ff) == 0xf9400388 ? bits_of(instruction, 10, 12) * sizeof barrier : 0;
}

/* Where the b.cond, cbz or cbnz that ends at `end` leads, or 0. */
static inline uintptr_t conditional_branch_target(uintptr_t end) {
    const uintptr_t pc = end - INSTRUCTION_BYTES;
    const uint32_t instruction = pc % INSTRUCTION_BYTES == 0 ? peek32(pc) : 0;
    return (instruction & 0xff000010) == 0x54000000 || (instruction & 0x7e000000) == 0x34000000
               ? branch_target(pc, instruction, 5, 19)
               : 0;
}

/* Whether the instruction at `pc` loads or stores by x28, which holds the thread. */
static inline bool uses_thread_register(uintptr_t pc) {
    return (peek32(pc) & 0x3a0003e0) == 0x38000380;
}

/* The variable whose address the instructions at `pc` put together and load from, or 0. They are adrp or
 * movz, any movk, and ldr. */
static inline uintptr_t address_loaded_at(uintptr_t pc) {
    enum { PAGE_BITS = 12 };
    uint32_t instruction = pc % INSTRUCTION_BYTES == 0 ? peek32(pc) : 0;
    uintptr_t address = bits_of(instruction, 5, 16);
    if ((instruction & 0x9f000000) == 0x90000000) {
        const uintptr_t pages = bits_of(instruction, 5, 19) << 2 | bits_of(instruction, 29, 2),
                        sign = 1 << 20;
        address = ((pc >> PAGE_BITS) + (pages ^ sign) - sign) << PAGE_BITS;
    } else if ((instruction & 0xffe00000) != 0xd2800000) {
        return 0;
    }
    while (((instruction = peek32(pc += INSTRUCTION_BYTES)) & 0xff800000) == 0xf2800000) {
        const unsigned shift = 16 * bits_of(instruction, 21, 2);
        address = (address & ~((uintptr_t)0xffff << shift)) | (uintptr_t)bits_of(instruction, 5, 16) << shift;
    }
    return (instruction & 0xffc00000) == 0xb9400000
               ? address + bits_of(instruction, 10, 12) * sizeof instruction
               : 0;
}

/* The register in which compiled code passes the receiver: x1. */
enum { DWARF_RECEIVER = 1 };

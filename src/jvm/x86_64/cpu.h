/* What is particular to x86-64 in HotSpot's complete frames. */
#pragma once
#include "sigsafe/peek.h"

enum { SLOT_CALL_WRAPPER = -6, SLOT_LOCALS = -7, SLOT_BYTECODE = -8, SLOT_BYTECODE_IN_JDK8 = -7 };

/* The sp that the interpreted frame at fp has saved for its caller. */
static inline uintptr_t caller_sp_above(uintptr_t fp, uintptr_t saved) {
    (void)fp;
    return saved;
}

/* Where a thread keeps its innermost continuation entry, or 0. The barrier begins with mov rsp, [r15 + that].
 */
static inline uintptr_t entry_offset_in_barrier(uintptr_t barrier) {
    enum { LOAD_SP_FROM_THREAD = 0xa78b49, OPCODE_BYTES = 3 };
    return (peek32(barrier) & 0xffffff) == LOAD_SP_FROM_THREAD ? peek32(barrier + OPCODE_BYTES) : 0;
}

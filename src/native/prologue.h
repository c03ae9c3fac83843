/* Works out a frame pointer that is not known, as in a thread that is blocked in the kernel.
 * Signal-safe; needs the peek guard. */
#pragma once
#include "native/cfi.h"
#include "native/modules.h"

/* For a frame at `pc` whose rule needs it. 0 unless a return address lies where the prologue says. */
uintptr_t prologue_frame_pointer(uintptr_t eh_frame_hdr, uintptr_t pc, uintptr_t sp,
                                 const struct cfi_rule *rule, const struct stack_memory *stack,
                                 struct foreign_code *foreign_or_null);

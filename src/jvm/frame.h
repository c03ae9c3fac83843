/* Steps from one complete HotSpot frame to its caller. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/blob.h"
#include "jvm/cpu.h"
#include "jvm/method.h"
#include "native/registers.h"

struct java_frame {
    uintptr_t pc, sp, fp;
};

enum { FRAME_ALIGNMENT = 16 }; /* of a compiled frame's sp */

/* Words from the frame pointer, as in native code. struct frame_slots has the rest. */
enum { SLOT_CALLER_FP = 0, SLOT_RETURN = 1 };

static inline uintptr_t words_above(uintptr_t address, intptr_t words) {
    return address + (uintptr_t)words * sizeof address;
}

/* The caller whose stack pointer is `sp`, if its callee saved fp below the return address. */
static inline struct java_frame frame_ending_at(const struct stack_memory *stack, uintptr_t sp) {
    return (struct java_frame){stack_return(stack, sp, -1), sp, stack_word(stack, sp, -2)};
}

static inline struct java_frame compiled_caller(const struct stack_memory *stack, struct java_frame frame,
                                                const struct blob *blob) {
    return frame_ending_at(stack, words_above(frame.sp, blob->frame_words));
}

/* A compiled caller's sp is not where the frame ends, because adapters make room for arguments between. */
static inline struct java_frame interpreted_caller(const struct hotspot *vm, const struct stack_memory *stack,
                                                   uintptr_t fp) {
    return (struct java_frame){stack_return(stack, fp, SLOT_RETURN),
                               caller_sp_above(fp, stack_word(stack, fp, vm->slots.caller_sp)),
                               stack_word(stack, fp, SLOT_CALLER_FP)};
}

/* The Java frame that a JavaFrameAnchor records; its sp is 0 if there is none. */
struct java_frame frame_at_anchor(const struct hotspot *vm, const struct stack_memory *stack,
                                  uintptr_t anchor);

/* The anchor in an entry frame, where native code called Java. 0 if the frame is not one. */
uintptr_t frame_entry_anchor(const struct hotspot *vm, const struct stack_memory *stack,
                             struct java_frame frame);

/* Whether a few frames from this one on fit together. That distinguishes a real return address from a stale
 * copy. */
bool frame_is_plausible(const struct hotspot *vm, const struct stack_memory *stack, struct java_frame frame);

/* Whether fp leads to a method and a position in it. */
bool frame_is_interpreted(const struct hotspot *vm, const struct stack_memory *stack, uintptr_t fp);

/* The stub through which a virtual thread returns into frames that are still frozen. */
static inline bool blob_is_return_barrier(const struct hotspot *vm, const struct blob *blob, uintptr_t pc) {
    if (vm->layout.return_barrier.width)
        return pc == field_word(0, vm->layout.return_barrier);
    return blob->kind == BLOB_STUB && peek_starts_with(blob->name, "StubRoutines (continuation");
}

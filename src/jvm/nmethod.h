/* The Java frames that stand behind a pc in compiled code. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/blob.h"
#include "sigsafe/store.h"

/* A frame that awaits deoptimisation returns to a handler, and keeps its true pc in a slot. */
uintptr_t nmethod_true_pc(const struct hotspot *vm, const struct blob *blob, const struct stack_memory *stack,
                          uintptr_t sp, uintptr_t pc);

/* Pushes the inlined methods, innermost first, and then the compiled one. `sites` caches the answer by
 * compile id, which is never reused. False if the blob is not a sound method. */
bool nmethod_push_frames(const struct hotspot *vm, const struct blob *blob, uintptr_t pc, bool interrupted,
                         struct store *store, struct table *sites, struct trace *trace);

/* The first pc past the inline cache check. */
static inline uintptr_t nmethod_verified_entry(const struct hotspot *vm, const struct blob *blob) {
    return field_address(blob->address, vm->layout.nmethod_verified_entry, blob->code);
}

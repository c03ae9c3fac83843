/* The Java frames that stand behind a pc in compiled code. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/blob.h"
#include "sigsafe/store.h"

/* A frame that awaits deoptimisation returns to a handler, and keeps its true pc in a slot. */
bool nmethod_is_deopt_handler(const struct hotspot *vm, const struct blob *blob, uintptr_t pc);
uintptr_t nmethod_true_pc(const struct hotspot *vm, const struct blob *blob, const struct stack_memory *stack,
                          uintptr_t sp, uintptr_t pc);

/* A scope is an offset in the method's debug information, or one of the first two constants. Many pcs share
 * one scope. One that was found by coarse_scope also carries the flags. */
enum {
    SCOPE_NONE = 0,
    SCOPE_PROLOGUE = (1 << 28) - 1,
    SCOPE_NO_LINE = 1 << 28,
    SCOPE_COARSE = 1 << 29,
    SCOPE_MISPLACED = 1 << 30,
};

/* `is_misplaced` is the result of records_are_misplaced. */
uint32_t nmethod_scope(const struct hotspot *vm, const struct blob *blob, uintptr_t pc, bool interrupted,
                       bool is_misplaced);

/* A default scope (see scope_is_default) says nothing about its code. That code counts for the next record
 * instead, which begins at nmethod_record_end. nmethod_scope_is_default is slow. */
bool nmethod_scope_is_default(const struct hotspot *vm, const struct blob *blob, uint32_t scope);
uintptr_t nmethod_record_end(const struct hotspot *vm, const struct blob *blob, uintptr_t pc);

/* Pushes the inlined methods, innermost first, and then the compiled one. False if the blob is not a sound
 * method. */
bool nmethod_push_frames(const struct hotspot *vm, const struct blob *blob, uint32_t scope,
                         struct store *store, struct trace *trace);

/* A number that changes once the nmethod at this address is freed. The compile id alone is not enough: it
 * stays in a freed block even when the end of that block, which has the pc, is reused for another method. */
static inline uint64_t nmethod_identity(const struct layout *layout, uintptr_t nmethod) {
    const uintptr_t block = nmethod - layout->block_size;
    const uint64_t header =
        peek64(block) + peek8(block + layout->block_used.place) * UINT64_C(0x9e3779b97f4a7c15);
    return (header ^ field_word(nmethod, layout->blob_name) << 16) * UINT64_C(0xff51afd7ed558ccd) +
           peek32(nmethod + layout->nmethod_id.place);
}

static inline bool nmethod_is_still(const struct layout *layout, uintptr_t nmethod, uint32_t compile_id) {
    return peek8(nmethod - layout->block_size + layout->block_used.place) &&
           peek32(nmethod + layout->nmethod_id.place) == compile_id;
}

/* The first pc past the inline cache check. */
static inline uintptr_t nmethod_verified_entry(const struct hotspot *vm, const struct blob *blob) {
    return field_address(blob->address, vm->layout.nmethod_verified_entry, blob->code);
}

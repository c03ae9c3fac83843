/* Tests a candidate for the caller of the top frame. Each CPU's top_frame.c uses this. Signal-safe; needs the
 * peek guard. */
#pragma once
#include "jvm/top_frame.h"

static inline uintptr_t reg(const struct top_frame *top, unsigned dwarf_register) {
    return top->registers->value[dwarf_register];
}

static inline bool try_caller(struct top_frame *top, struct java_frame caller) {
    top->caller = caller;
    return caller.sp >= reg(top, DWARF_SP) && frame_is_plausible(top->vm, top->stack, caller);
}

/* The caller's fp is still, or again, in its register. */
static inline bool try_return(struct top_frame *top, uintptr_t return_address, uintptr_t caller_sp) {
    return try_caller(top, (struct java_frame){return_address, caller_sp, reg(top, DWARF_FP)});
}

static inline const struct method_entry *entry_holding(const struct hotspot *vm, uintptr_t pc) {
    for (const struct method_entry *entry = vm->entries; entry < vm->entries + vm->entry_count; entry++)
        if (pc >= entry->begin && pc < entry->end)
            return entry;
    return NULL;
}

/* The JVM patches call sites, so a direct call may lead to a newer compilation by now, but seldom to another
 * method. The call before a stale return address, left by an earlier callee, usually does lead to another
 * method. A call to the interpreter, which may have gone on in a compiled loop, leads to a stub at the end of
 * the caller's own code. */
static inline bool could_have_called(const struct top_frame *top, const struct blob *blob) {
    const struct vm_field method = top->vm->layout.nmethod_method;
    const uintptr_t target = direct_call_target(top->caller.pc);
    struct blob called;
    return !target || blob_holds(top->vm, blob, target) || !blob_find(top->vm, target, &called) ||
           called.kind != BLOB_NMETHOD ||
           (target > top->caller.pc && blob_holds(top->vm, &called, top->caller.pc)) ||
           field_word(called.address, method) == field_word(blob->address, method);
}

/* Such a caller cannot be checked here; the walk goes on from it as from another top frame. */
static inline bool is_irregular_caller(const struct top_frame *top, uintptr_t return_address) {
    struct blob blob;
    if (!return_address || !follows_call(return_address))
        return false;
    return !hotspot_generated(top->vm, return_address) ||
           (return_address != top->vm->call_stub_return && !hotspot_interprets(top->vm, return_address) &&
            blob_find(top->vm, return_address, &blob) && blob.kind == BLOB_STUB);
}

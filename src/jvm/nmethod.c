#include "jvm/nmethod.h"

#include "base/event_types.h"
#include "jvm/coarse_code.h"
#include "jvm/method.h"

bool nmethod_is_deopt_handler(const struct hotspot *vm, const struct blob *blob, uintptr_t pc) {
    return pc == field_address(blob->address, vm->layout.nmethod_deopt, blob->address) ||
           (vm->layout.nmethod_deopt_mh.width &&
            pc == field_address(blob->address, vm->layout.nmethod_deopt_mh, blob->address));
}

uintptr_t nmethod_true_pc(const struct hotspot *vm, const struct blob *blob, const struct stack_memory *stack,
                          uintptr_t sp, uintptr_t pc) {
    if (!nmethod_is_deopt_handler(vm, blob, pc))
        return pc;
    const uintptr_t original =
        stack_word(stack, sp + field_unsigned(blob->address, vm->layout.nmethod_original_pc), 0);
    return blob_holds(vm, blob, original) ? original : pc;
}

uint32_t nmethod_scope(const struct hotspot *vm, const struct blob *blob, uintptr_t pc, bool interrupted,
                       bool is_misplaced) {
    if (interrupted && pc < blob_frame_complete(vm, blob))
        return SCOPE_PROLOGUE;
    if (blob->kind != BLOB_NMETHOD)
        return SCOPE_NONE;
    const struct records records = records_of(&vm->layout, blob->address);
    const int32_t offset = (int32_t)(pc - blob->code) + interrupted;
    const uint32_t record = records_find(&records, offset), scope = record_scope(&records, record);
    /* A call of a stub that cannot reach a safepoint has no record. */
    const bool is_recorded_call = !interrupted && scope && record_offset(&records, record) == offset &&
                                  (!is_misplaced || scope_is_at_safepoint(&vm->layout, blob->address, scope));
    if (is_recorded_call || nmethod_is_deopt_handler(vm, blob, pc))
        return scope % SCOPE_PROLOGUE;
    if (!is_misplaced && !records_are_coarse(&records, blob->address))
        return record_scope(&records, record_that_counts(&records, blob, record)) % SCOPE_PROLOGUE;
    const struct shared_scope shared = coarse_scope(vm, blob, &records, offset);
    return shared.scope % SCOPE_PROLOGUE | (is_misplaced ? SCOPE_MISPLACED : SCOPE_COARSE) |
           (shared.scope && shared.same_bci ? 0 : SCOPE_NO_LINE);
}

bool nmethod_scope_is_default(const struct hotspot *vm, const struct blob *blob, uint32_t scope) {
    return scope != SCOPE_NONE && scope < SCOPE_PROLOGUE &&
           scope_is_default(&vm->layout, blob->address, scope);
}

uintptr_t nmethod_record_end(const struct hotspot *vm, const struct blob *blob, uintptr_t pc) {
    const struct records records = records_of(&vm->layout, blob->address);
    return blob->code +
           (uint32_t)record_offset(&records, records_find(&records, (int32_t)(pc - blob->code) + 1));
}

/* `flags` are those of a scope. */
static bool push_method(const struct layout *layout, enum raw_tag tag, struct scope scope, uint32_t flags,
                        struct store *store, struct trace *trace) {
    struct method method;
    method_open(layout, scope.method, &method);
    uint32_t name;
    if (!method_name(layout, &method, store, trace->workspace, &name))
        return false;
    const uint16_t bci = scope.bci < 0 ? 0 : (uint16_t)scope.bci;
    trace_push(trace, raw_java(tag, name, flags & SCOPE_NO_LINE ? 0 : method_line(layout, &method, bci),
                               flags & SCOPE_COARSE    ? BCI_COARSE
                               : flags & SCOPE_NO_LINE ? 0
                                                       : bci));
    return true;
}

bool nmethod_push_frames(const struct hotspot *vm, const struct blob *blob, uint32_t scope,
                         struct store *store, struct trace *trace) {
    const struct layout *layout = &vm->layout;
    const uintptr_t nmethod = blob->address;
    const intptr_t level = field_signed(nmethod, layout->nmethod_level);
    const enum raw_tag tag = level > layout->level_interpreted && level < layout->level_c2 ? RAW_C1 : RAW_C2;
    uint32_t flags = scope & (SCOPE_COARSE | SCOPE_MISPLACED | SCOPE_NO_LINE);
    scope &= ~flags;
    if (scope == SCOPE_NONE || scope == SCOPE_PROLOGUE)
        return push_method(layout, tag, (struct scope){.method = field_word(nmethod, layout->nmethod_method)},
                           flags | (scope == SCOPE_NONE ? SCOPE_NO_LINE : 0), store, trace);
    for (unsigned depth = 0; scope && depth < MAX_INLINE_DEPTH; depth++, flags = 0) {
        const struct scope read = scope_read(layout, nmethod, scope);
        scope = read.caller;
        if (!push_method(layout, scope ? RAW_INLINED : tag, read, flags, store, trace))
            return false;
    }
    return scope == 0;
}

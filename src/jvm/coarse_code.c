#include "jvm/coarse_code.h"

#include "jvm/cpu.h"
#include "native/registers.h"

enum { SEARCH_BYTES = 512, TRAP_BYTES = 128, C1_STUB_BYTES = 64, MOST_SKIPPED_RECORDS = 64 };

struct search {
    const struct hotspot *vm;
    const struct blob *blob;
    const struct records *records;
    bool by_c2;
    bool is_fine; /* it has records between its safepoints too */
};

/* The first record at a safepoint from this one on, backwards or forwards. The count if there is none nearby.
 */
static uint32_t safepoint_from(const struct search *search, uint32_t record, int32_t step) {
    for (unsigned i = 0; i < MOST_SKIPPED_RECORDS; i++, record += (uint32_t)step) {
        const uint32_t scope = search->is_fine ? record_scope(search->records, record) : 0;
        if (!scope || scope_is_at_safepoint(&search->vm->layout, search->blob->address, scope))
            return record;
    }
    return search->records->count;
}

static bool deoptimises(const struct hotspot *vm, uintptr_t return_address) {
    struct blob called;
    return blob_find(vm, direct_call_target(return_address), &called) && blob_deoptimises(vm, &called);
}

/* A check that fails jumps out of line, to a call whose record has the check's own scope. Compiled code is
 * full of checks, so their branches give the scope at far more places than the records do. 0 if no such
 * branch ends here. */
static uint32_t scope_of_branch(const struct search *search, int32_t end) {
    const uintptr_t code = search->blob->code, target = conditional_branch_target(code + (uint32_t)end);
    if (!target || !blob_holds(search->vm, search->blob, target))
        return 0;
    const uint32_t record =
                       safepoint_from(search, records_find(search->records, (int32_t)(target - code) + 1), 1),
                   scope = record_scope(search->records, record);
    const uintptr_t after_call = scope ? code + (uint32_t)record_offset(search->records, record) : 0;
    return (search->by_c2 ? after_call - target <= TRAP_BYTES && deoptimises(search->vm, after_call)
                          : after_call - target <= C1_STUB_BYTES)
               ? scope
               : 0;
}

/* The scope of the nearest branch or record, backwards or forwards. The search begins with a branch that ends
 * at `end`, and with that record. 0 at either end of the code. */
static uint32_t nearest_scope(const struct search *search, int32_t end, uint32_t record, int32_t step) {
    record = safepoint_from(search, record, step);
    if (record >= search->records->count)
        return 0;
    const int32_t limit = record_offset(search->records, record);
    for (unsigned bytes = 0; end != limit && end > 0 && bytes < SEARCH_BYTES; bytes++, end += step) {
        const uint32_t scope = scope_of_branch(search, end);
        if (scope)
            return scope;
    }
    return record_scope(search->records, record);
}

static unsigned depth_of(const struct layout *layout, uintptr_t nmethod, uint32_t scope) {
    unsigned depth = 0;
    for (; scope && depth < MAX_INLINE_DEPTH; depth++)
        scope = scope_read(layout, nmethod, scope).caller;
    return depth;
}

/* Walks both chains of scopes from the inside out. A difference discards the match that was found further
 * in. */
static struct shared_scope shared_by(const struct layout *layout, uintptr_t nmethod, uint32_t one,
                                     uint32_t other) {
    unsigned depth = depth_of(layout, nmethod, one), other_depth = depth_of(layout, nmethod, other);
    for (; depth > other_depth; depth--)
        one = scope_read(layout, nmethod, one).caller;
    for (; other_depth > depth; other_depth--)
        other = scope_read(layout, nmethod, other).caller;
    struct shared_scope shared = {0};
    for (; depth > 0; depth--) {
        const struct scope first = scope_read(layout, nmethod, one),
                           second = scope_read(layout, nmethod, other);
        if (first.method != second.method)
            shared.scope = 0;
        else if (first.bci != second.bci || !shared.scope)
            shared = (struct shared_scope){one, first.bci == second.bci};
        one = first.caller;
        other = second.caller;
    }
    return shared;
}

struct shared_scope coarse_scope(const struct hotspot *vm, const struct blob *blob,
                                 const struct records *records, int32_t offset) {
    const struct search search = {
        vm, blob, records, field_signed(blob->address, vm->layout.nmethod_level) == vm->layout.level_c2,
        !records_are_coarse(records, blob->address)};
    const uint32_t next = records_find(records, offset);
    if (next == 0 || next == records->count)
        return (struct shared_scope){0};
    const uint32_t before = nearest_scope(&search, offset - 1, next - 1, -1);
    return shared_by(&vm->layout, blob->address, before,
                     before ? nearest_scope(&search, offset, next, 1) : 0);
}

static bool are_same(const struct layout *layout, uintptr_t nmethod, uint32_t one, uint32_t other) {
    const struct shared_scope shared = shared_by(layout, nmethod, one, other);
    return shared.scope == one && shared.same_bci &&
           depth_of(layout, nmethod, one) == depth_of(layout, nmethod, other);
}

/* A branch to an uncommon trap should have the same scope as the trap, whose record is always right. In sound
 * code about half do, and among misplaced records about one in fifty. */
bool records_are_misplaced(const struct hotspot *vm, const struct blob *blob) {
    enum { LEAST_BRANCHES = 12, MOST_BRANCHES = 96, ONE_MATCH_IN = 16 };
    const struct layout *layout = &vm->layout;
    const struct records records = records_of(layout, blob->address);
    if (field_signed(blob->address, layout->nmethod_level) != layout->level_c2 ||
        records_are_coarse(&records, blob->address))
        return false;
    const struct search search = {vm, blob, &records, true, true};
    unsigned branches = 0, matches = 0;
    for (uint32_t i = 1; record_scope(&records, i) && branches < MOST_BRANCHES; i++) {
        const uint32_t trap_scope = scope_of_branch(&search, record_offset(&records, i));
        if (!trap_scope)
            continue;
        branches++;
        matches += are_same(layout, blob->address, trap_scope, record_scope(&records, i));
    }
    return branches >= LEAST_BRANCHES && matches * ONE_MATCH_IN < branches;
}

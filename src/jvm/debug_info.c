#include "jvm/debug_info.h"

#include "jvm/cpu.h"
#include "jvm/method.h"
#include "jvm/packed.h"
#include "native/registers.h"

/* JDK 23 moved the debug information out of the code cache. */
static uintptr_t debug_base(const struct layout *layout, uintptr_t nmethod) {
    return layout->nmethod_immutable_data.width ? field_word(nmethod, layout->nmethod_immutable_data)
                                                : nmethod;
}

static uintptr_t metadata_array(const struct layout *layout, uintptr_t nmethod) {
    if (layout->blob_mutable_data.width) /* JDK 25 */
        return field_word(nmethod, layout->blob_mutable_data) +
               field_unsigned(nmethod, layout->blob_relocation_size);
    const bool from_data = layout->nmethod_immutable_data.width; /* JDK 23 and 24 */
    return field_address(nmethod, layout->nmethod_metadata,
                         nmethod + (from_data ? field_unsigned(nmethod, layout->blob_data) : 0));
}

/* The limit bounds every search in an nmethod that has been freed meanwhile. */
struct records records_of(const struct layout *layout, uintptr_t nmethod) {
    enum { MAX_RECORDS = 1 << 17 };
    const uintptr_t base = debug_base(layout, nmethod),
                    first = field_address(nmethod, layout->nmethod_pcs, base);
    const uintptr_t count =
        (field_address(nmethod, layout->nmethod_pcs_end, base) - first) / layout->pc_desc_size;
    return (struct records){layout, first, count <= MAX_RECORDS ? (uint32_t)count : 0};
}

uint32_t records_find(const struct records *records, int32_t offset) {
    uint32_t low = 0, high = records->count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (record_offset(records, middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Before each use of the thread's register, C2 places a node that emits no code. It has the scope of the
 * method's first such use, and that replaces the scope of the instructions before it
 * (NonSafepointEmitter::observe_instruction). A call's record is never replaced. */
uint32_t record_that_counts(const struct records *records, const struct blob *blob, uint32_t index) {
    const struct layout *layout = records->layout;
    for (; record_scope(records, index + 1); index++) {
        const uintptr_t end = blob->code + (uint32_t)record_offset(records, index);
        if (!uses_thread_register(end) || follows_call(end) ||
            field_signed(blob->address, layout->nmethod_level) != layout->level_c2)
            break;
    }
    return index;
}

/* Exactly the records at safepoints have a map of references, so this counts the maps. */
uint32_t records_at_safepoints(const struct layout *layout, uintptr_t nmethod) {
    const uintptr_t maps = field_word(nmethod, layout->blob_oop_maps);
    return maps ? (uint32_t)field_unsigned(maps, layout->oop_map_count) : 0;
}

/* The first record has no scope. So the record after that many safepoints has a scope only if there are more
 * records than safepoints. */
bool records_are_coarse(const struct records *records, uintptr_t nmethod) {
    return !record_scope(records, records_at_safepoints(records->layout, nmethod) + 1);
}

struct scope scope_read(const struct layout *layout, uintptr_t nmethod, uint32_t scope) {
    uintptr_t at = field_address(nmethod, layout->nmethod_scopes, debug_base(layout, nmethod)) + scope;
    struct scope read = {.caller = packed_read(layout, &at)};
    read.method =
        peek64(metadata_array(layout, nmethod) + (packed_read(layout, &at) - 1) * sizeof(uintptr_t));
    read.bci = (int32_t)(packed_read(layout, &at) - 1);
    return read;
}

static bool is_call_site(const struct layout *layout, struct scope scope) {
    enum { INVOKE_VIRTUAL = 0xb6, INVOKE_DYNAMIC = 0xba, LAST_OF_THE_STANDARD = 0xca };
    struct method method;
    method_open(layout, scope.method, &method);
    const uint8_t bytecode = scope.bci < 0 ? 0 : peek8(method.code + (uint32_t)scope.bci);
    /* HotSpot rewrites some calls, and other bytecodes, into numbers of its own. */
    return (bytecode >= INVOKE_VIRTUAL && bytecode <= INVOKE_DYNAMIC) || bytecode > LAST_OF_THE_STANDARD;
}

/* When C2 inlines a call late, as it does Integer.valueOf, it makes that call site the default scope and
 * leaves it so (CallGenerator::do_late_inline_helper). Whatever it adds to the method from then on gets that
 * scope: address arithmetic, loads of class pointers, spills. Nothing marks it, but it has a large share of
 * the records, and they lie between all kinds of others. A scope in an unrolled loop has many records too,
 * but the same few neighbours. */
bool scope_is_default(const struct layout *layout, uintptr_t nmethod, uint32_t scope) {
    enum { LEAST_NEIGHBOURS = 8, ONE_RECORD_IN = 10 };
    if (field_signed(nmethod, layout->nmethod_level) != layout->level_c2 ||
        !is_call_site(layout, scope_read(layout, nmethod, scope)))
        return false;
    const struct records records = records_of(layout, nmethod);
    uint64_t count = 0, neighbours = 0, seen = 0; /* the last has a bit for each hash of a neighbour */
    for (uint32_t i = 0; i < records.count; i++) {
        if (record_scope(&records, i) != scope)
            continue;
        count++;
        const uint64_t bit = UINT64_C(1) << (record_scope(&records, i + 1) * UINT32_C(0x9e3779b9) >> 26);
        neighbours += !(seen & bit);
        seen |= bit;
    }
    return neighbours >= LEAST_NEIGHBOURS &&
           count * ONE_RECORD_IN >= records.count - records_at_safepoints(layout, nmethod);
}

enum { SEARCH_BYTES = 512, TRAP_BYTES = 128, C1_STUB_BYTES = 64 };

struct search {
    const struct hotspot *vm;
    const struct blob *blob;
    const struct records *records;
    bool by_c2;
};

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
    const uint32_t record = records_find(search->records, (int32_t)(target - code) + 1),
                   scope = record_scope(search->records, record);
    const uintptr_t after_call = scope ? code + (uint32_t)record_offset(search->records, record) : 0;
    return (search->by_c2 ? after_call - target <= TRAP_BYTES && deoptimises(search->vm, after_call)
                          : after_call - target <= C1_STUB_BYTES)
               ? scope
               : 0;
}

/* Moves away from the sampled instruction, backwards or forwards. */
struct scan {
    int32_t step;
    int32_t end;     /* the next place at which a branch may end */
    uint32_t record; /* the next that lies this way */
    int32_t bytes_left;
};

/* The scope of the next branch or record. 0 at either end of the code. */
static uint32_t next_scope(const struct search *search, struct scan *scan) {
    if (scan->record >= search->records->count)
        return 0;
    const int32_t limit = record_offset(search->records, scan->record);
    for (; scan->end != limit && scan->end > 0 && scan->bytes_left > 0; scan->bytes_left--) {
        const uint32_t scope = scope_of_branch(search, scan->end);
        scan->end += scan->step;
        if (scope)
            return scope;
    }
    const uint32_t scope = record_scope(search->records, scan->record);
    scan->end = limit + scan->step;
    scan->record += (uint32_t)scan->step;
    return scope;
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
        vm, blob, records, field_signed(blob->address, vm->layout.nmethod_level) == vm->layout.level_c2};
    const uint32_t next = records_find(records, offset);
    if (next == 0 || next == records->count)
        return (struct shared_scope){0};
    struct scan sides[] = {{-1, offset - 1, next - 1, SEARCH_BYTES}, {1, offset, next, SEARCH_BYTES}};
    struct shared_scope shared = {next_scope(&search, &sides[0]), true};
    /* On JDK 8, one record on each side would name a false method in up to 10% of the samples. */
    const unsigned neighbours = vm->layout.release == 8 ? 6 : 2;
    for (unsigned i = 1; i < neighbours && shared.scope; i++) {
        const uint32_t scope = next_scope(&search, &sides[i % 2]);
        if (!scope && i > 1)
            continue;
        const struct shared_scope all = shared_by(&vm->layout, blob->address, shared.scope, scope);
        shared =
            (struct shared_scope){all.scope, all.same_bci && (shared.same_bci || all.scope != shared.scope)};
    }
    return shared;
}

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

static uintptr_t scope_address(const struct layout *layout, uintptr_t nmethod, uint32_t scope) {
    return field_address(nmethod, layout->nmethod_scopes, debug_base(layout, nmethod)) + scope;
}

/* After its caller, method and bci, a scope lists locals, operands and monitors, but only at a safepoint. A
 * static method may have none of them, so a few of its callers are read too. */
bool scope_is_at_safepoint(const struct layout *layout, uintptr_t nmethod, uint32_t scope) {
    enum { MOST_SCOPES = 4, LISTS = 3 };
    for (unsigned depth = 0; scope && depth < MOST_SCOPES; depth++) {
        uintptr_t at = scope_address(layout, nmethod, scope);
        scope = packed_read(layout, &at);
        packed_read(layout, &at);
        packed_read(layout, &at);
        for (unsigned i = 0; i < LISTS; i++)
            if (packed_read(layout, &at))
                return true;
    }
    return false;
}

struct scope scope_read(const struct layout *layout, uintptr_t nmethod, uint32_t scope) {
    uintptr_t at = scope_address(layout, nmethod, scope);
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

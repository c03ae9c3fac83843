#include "jvm/blob.h"

#include "base/text.h"
#include "native/symbols.h"

#include <string.h>

enum { SEGMENT_FREE = 0xff, MAX_HOPS = 1 << 14 };

/* Each segment's byte says how far back to look for the start of its block. */
static uintptr_t block_holding(const struct code_heap *heap, uintptr_t pc) {
    uintptr_t segment = (pc - heap->low) >> heap->segment_shift;
    for (unsigned hops = 0; hops < MAX_HOPS; hops++) {
        const uint8_t back = peek8(heap->segment_map + segment);
        if (back == 0)
            return heap->low + (segment << heap->segment_shift);
        if (back == SEGMENT_FREE || back > segment)
            break;
        segment -= back;
    }
    return 0;
}

static enum blob_kind kind_named(uintptr_t name) {
    const uint64_t start = peek64(name);
    if (memcmp(&start, "nmethod", sizeof start) == 0)
        return BLOB_NMETHOD;
    return memcmp(&start, "native nmethod", sizeof start) == 0 ? BLOB_NATIVE_WRAPPER : BLOB_STUB;
}

bool blob_find(const struct hotspot *vm, uintptr_t pc, struct blob *blob) {
    const struct layout *layout = &vm->layout;
    uintptr_t block = 0;
    for (const struct code_heap *heap = vm->heaps; heap < vm->heaps + vm->heap_count; heap++)
        if (pc >= heap->low && pc < heap->high)
            block = block_holding(heap, pc);
    if (!block || !peek8(block + layout->block_used.place))
        return false;
    blob->address = block + layout->block_size;
    blob->name = field_word(blob->address, layout->blob_name);
    blob->code = field_address(blob->address, layout->blob_code, blob->address);
    blob->frame_words = field_signed(blob->address, layout->blob_frame_size);
    blob->kind = blob->name ? kind_named(blob->name) : BLOB_STUB;
    return blob->name && blob_holds(vm, blob, pc);
}

bool blob_holds(const struct hotspot *vm, const struct blob *blob, uintptr_t pc) {
    return pc >= blob->code && pc <= blob_end(vm, blob);
}

bool blob_find_early(const struct hotspot *vm, const char *name, struct blob *blob) {
    enum { STEP = 64, AREA_BYTES = 16 << 20 };
    for (const struct code_heap *heap = vm->heaps; heap < vm->heaps + vm->heap_count; heap++) {
        /* What lies beyond the last block is free, or is not mapped. */
        for (uintptr_t pc = heap->low, last = pc; pc < heap->low + AREA_BYTES && pc < last + AREA_BYTES / 16;
             pc += STEP) {
            if (!blob_find(vm, pc, blob))
                continue;
            if (peek_starts_with(blob->name, name))
                return true;
            if (blob->kind == BLOB_NMETHOD && vm->heap_count > 1)
                break;
            last = pc = blob_end(vm, blob);
        }
    }
    return false;
}

/* Such stubs lie in chunks, each behind a VtableStub, which is not in the JVM's tables. That has a pointer to
 * another, three shorts of which the last two are offsets in the code, and the stub's type. */
const char *blob_dispatch_name(const struct hotspot *vm, const struct blob *blob, uintptr_t pc) {
    enum { HEADER_BYTES = 16, JUMP_AT = 10, FIRST_LOAD_AT = 12, TYPE_AT = 14, LONGEST = 1024 };
    if (blob->kind != BLOB_STUB || !peek_starts_with(blob->name, "vtable chunks"))
        return NULL;
    for (uintptr_t at = (pc & -sizeof(uint32_t)) - HEADER_BYTES; at >= blob->code && pc - at < LONGEST;
         at -= sizeof(uint32_t)) {
        const uintptr_t next = peek64(at), jump = peek16(at + JUMP_AT);
        if ((!next || hotspot_generated(vm, next)) && jump < LONGEST && peek16(at + FIRST_LOAD_AT) < jump &&
            peek8(at + TYPE_AT) <= 1)
            return peek8(at + TYPE_AT) ? "vtable stub" : "itable stub";
    }
    return "vtable stub";
}

/* Before JDK 25, a stub can be recognised only by its name. */
static bool is_stub(const struct hotspot *vm, const struct blob *blob, intptr_t kind, const char *name) {
    return kind != ABSENT && vm->layout.blob_kind.width
               ? field_signed(blob->address, vm->layout.blob_kind) == kind
               : blob->kind == BLOB_STUB && peek_starts_with(blob->name, name);
}

bool blob_is_adapter(const struct hotspot *vm, const struct blob *blob) {
    return is_stub(vm, blob, vm->layout.kind_adapter, "I2C/C2I");
}

bool blob_deoptimises(const struct hotspot *vm, const struct blob *blob) {
    return is_stub(vm, blob, vm->layout.kind_deoptimisation, "DeoptimizationBlob") ||
           is_stub(vm, blob, vm->layout.kind_uncommon_trap, "UncommonTrapBlob");
}

uintptr_t blob_frame_complete(const struct hotspot *vm, const struct blob *blob) {
    const intptr_t offset = field_signed(blob->address, vm->layout.blob_frame_complete);
    return offset < 0 ? 0 : blob->code + (uintptr_t)offset;
}

/* A StubCodeDesc is not in the JVM's tables, so a name counts only if its bounds lie in the code cache. */
enum { STUB_NEXT = 0, STUB_NAME = 16, STUB_BEGIN = 24, STUB_BEGIN_IN_JDK8 = 32, MAX_STUBS = 1 << 12 };

uintptr_t stubs_find_list(const struct module *libjvm, const char *path) {
    const uintptr_t variable =
        symbols_find_variable(libjvm, path, "_ZN12StubCodeDesc5_listE", sizeof(uintptr_t));
    return variable ? peek64(variable) : 0;
}

/* JDK 26 alone says "Stub Generator NAME_stub". */
static bool read_name(uintptr_t text, char *name, size_t capacity) {
    static const char prefix[] = "Stub Generator ", suffix[] = "_stub";
    const bool is_wrapped = peek_starts_with(text, prefix);
    const size_t size = peek_string(name, text + (is_wrapped ? strlen(prefix) : 0), capacity);
    if (is_wrapped && ends_with(name, suffix))
        name[size - strlen(suffix)] = '\0';
    return size > 0;
}

bool stubs_name(const struct hotspot *vm, uintptr_t list, uintptr_t pc, char *name, size_t capacity) {
    const uintptr_t bounds = vm->layout.release == 8 ? STUB_BEGIN_IN_JDK8 : STUB_BEGIN;
    for (unsigned i = 0; list && i < MAX_STUBS; i++, list = peek64(list + STUB_NEXT)) {
        const uintptr_t begin = peek64(list + bounds), end = peek64(list + bounds + sizeof begin);
        if (pc < begin || pc >= end || !hotspot_generated(vm, begin) || !hotspot_generated(vm, end))
            continue;
        return read_name(peek64(list + STUB_NAME), name, capacity);
    }
    return false;
}

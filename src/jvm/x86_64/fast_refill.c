#include "jvm/fast_refill.h"

#include "jvm/blob.h"

/* cmp ebx, 0xffffff; ja slow. Any length is valid there, so the bytes may change one by one under a running
 * thread. */
#define LENGTH_CHECK UINT64_C(0x870f00fffffffb81)
#define LENGTH_BITS UINT64_C(0x000000ffffff0000)
enum { LENGTH_AT = 2, LENGTH_BYTES = 3, SEARCH_BYTES = 64, BLOB_STEP = 64, STUB_AREA_BYTES = 8 << 20 };

const char fast_refill_hidden_objects[] = "Objects other than arrays";

static void set_length_limit(const struct blob *stub, uint8_t byte) {
    for (uintptr_t at = stub->code; at < stub->code + SEARCH_BYTES; at++)
        for (unsigned i = 0; i < LENGTH_BYTES && (peek64(at) | LENGTH_BITS) == LENGTH_CHECK; i++)
            ((volatile uint8_t *)at)[LENGTH_AT + i] = byte;
}

/* The stubs are made at the start, before any method is compiled. */
void fast_refill_allow_arrays(const struct hotspot *vm, bool allowed) {
    if (!fast_refill_hides_instances(vm))
        return;
    const struct layout *layout = &vm->layout;
    const uintptr_t committed =
        field_word(field_word(0, layout->code_heaps) + layout->heap_memory.place, layout->space_high);
    struct blob blob;
    for (uintptr_t pc = vm->code_low; pc < vm->code_low + STUB_AREA_BYTES && pc < committed;
         pc += BLOB_STEP) {
        if (!blob_find(vm, pc, &blob))
            continue;
        if (peek_starts_with(blob.name, "new_type_array Runtime1") ||
            peek_starts_with(blob.name, "new_object_array Runtime1"))
            set_length_limit(&blob, allowed ? UINT8_MAX : 0);
        pc = blob_end(vm, &blob);
    }
}

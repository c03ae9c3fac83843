/* The input is .eh_frame_hdr and .eh_frame. Walks begin in the functions that it lists, and return to them.
 */
#include "fuzz/fuzz.h"
#include "native/unwind.h"

enum { TABLE_AT = 12, FUNCTIONS = 8, STACK_WORDS = 64, DEPTH = 32 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char workspace[TRACE_WORKSPACE_BYTES];
    static uintptr_t words[STACK_WORDS];
    const struct stage stage = stage_input(data, size);
    struct modules *modules = stage.modules;
    const uintptr_t low = stage.image - IMAGE_BYTES, sp = (uintptr_t)words;
    modules->items[modules->count++] = (struct module){.low = low,
                                                       .high = stage.image + IMAGE_BYTES,
                                                       .eh_frame_hdr = stage.image,
                                                       .permanent = true,
                                                       .ready = true};
    modules->rules = (struct table){.arena = &modules->store->arena};
    uintptr_t places[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++) {
        places[i] = stage.image + (uintptr_t)(int16_t)peek16(stage.image + TABLE_AT + i % FUNCTIONS * 8) +
                    i / FUNCTIONS * 5;
        words[i] = i % 3 == 2 ? sp + (i + 4) * sizeof *words : places[i];
    }
    for (size_t i = 0; i < STACK_WORDS; i += 3) {
        struct registers registers;
        raw_frame frames[DEPTH];
        struct trace trace = {.frames = frames, .capacity = DEPTH, .workspace = workspace};
        registers_from_frame(&registers, places[i], sp, i % 4 ? sp + 5 * sizeof *words : 0);
        registers.interrupted = true;
        unwind_native(&(struct unwinder){.modules = modules, .frames = NATIVE_BY_CFI},
                      &(struct stack_memory){.low = sp, .high = sp + sizeof words}, &registers, &trace);
        if (!trace.depth || frames[0] != raw_make(RAW_NATIVE, 0, (uint32_t)(places[i] - low)))
            abort();
    }
    return 0;
}

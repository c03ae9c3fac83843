/* What we know of the running JVM. None of it changes after start-up. */
#pragma once
#include "jvm/layout.h"

#include <pthread.h>

enum { MAX_CODE_HEAPS = 8, MAX_METHOD_ENTRIES = 64 };

struct code_heap {
    uintptr_t low, high;
    uintptr_t segment_map;
    unsigned segment_shift;
};

/* Interpreter code that is entered with a method's caller still on top. */
struct method_entry {
    uintptr_t begin, end;
    uintptr_t frame_push; /* the instruction that begins the frame; `end` if it builds none */
};

/* How references and class pointers are encoded in the Java heap. */
struct heap_form {
    bool narrow_references, narrow_classes, class_in_mark;
    bool shifted_colours;       /* generational ZGC keeps its colours below the address */
    bool collects_concurrently; /* ZGC or Shenandoah */
    uintptr_t stale_mask;       /* where ZGC keeps the colours that need a barrier now, or 0 */
    uintptr_t reference_base, class_base;
    unsigned reference_shift, class_shift;
};

/* Offsets in words from the frame pointer. The last is for an entry frame, and the others are for an
 * interpreted frame. */
struct frame_slots {
    intptr_t caller_sp, method, locals, bytecode, call_wrapper;
};

struct hotspot {
    struct layout layout;
    struct frame_slots slots;
    struct heap_form heap;
    uintptr_t address_in_libjvm;
    pthread_key_t thread_key;
    uintptr_t code_low, code_high;
    struct code_heap heaps[MAX_CODE_HEAPS];
    unsigned heap_count;
    uintptr_t interpreter_low, interpreter_high;
    struct method_entry entries[MAX_METHOD_ENTRIES];
    unsigned entry_count;
    uintptr_t call_stub_return;
    char description[128]; /* the JVM's own text for its name and version */
};

/* Call on a thread of a JVM that has started. `library` is a handle to libjvm. Needs the peek guard. */
bool hotspot_inspect(struct hotspot *vm, void *library, struct error *error);

/* Sets a boolean flag, unless the user has. True if that changed it. Works before the JVM starts. */
bool hotspot_change_default(void *library, const char *flag, bool value);

/* Makes the compilers record where inlined code begins and ends, not only at safepoints. It holds for
 * methods compiled from now on, and makes their code about a sixth larger. True if it was off. */
static inline bool hotspot_request_precise_scopes(void *library) {
    return hotspot_change_default(library, "DebugNonSafepoints", true);
}

static inline void hotspot_end_precise_scopes(void *library) {
    hotspot_change_default(library, "DebugNonSafepoints", false);
}

/* False in a native program, whose `struct hotspot` is all zeros. */
static inline bool hotspot_is_present(const struct hotspot *vm) {
    return vm->code_high != 0;
}

/* The JVM's own object for the calling thread, or 0. Its GC and VM threads have one too, which is no
 * JavaThread. Signal-safe. */
static inline uintptr_t hotspot_current_thread(const struct hotspot *vm) {
    return hotspot_is_present(vm) ? (uintptr_t)pthread_getspecific(vm->thread_key) : 0;
}

/* The kernel's id of a JavaThread. Signal-safe; needs the peek guard. */
static inline int32_t hotspot_thread_id(const struct hotspot *vm, uintptr_t thread) {
    return (int32_t)peek32(field_word(thread, vm->layout.thread_os_thread) + vm->layout.os_thread_id.place);
}

static inline bool hotspot_generated(const struct hotspot *vm, uintptr_t pc) {
    return pc >= vm->code_low && pc < vm->code_high;
}

static inline bool hotspot_interprets(const struct hotspot *vm, uintptr_t pc) {
    return pc >= vm->interpreter_low && pc < vm->interpreter_high;
}

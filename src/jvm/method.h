/* Reads a HotSpot Method. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/layout.h"
#include "sigsafe/store.h"

struct method {
    uintptr_t constant_part;
    uintptr_t code;
    uint32_t code_size;
};

void method_open(const struct layout *layout, uintptr_t address, struct method *method);

/* A bytecode pointer from a doubtful frame may be garbage, so this checks both the method and the pointer. */
static inline bool method_runs(const struct method *method, uintptr_t bytecode) {
    return method->constant_part && (method->code_size == 0 || bytecode - method->code < method->code_size);
}

/* Interprets the value in an interpreted frame's slot for the bytecode pointer. During a collection, JDK 8
 * keeps an index there instead. */
static inline uintptr_t method_bytecode(const struct method *method, uintptr_t slot) {
    return slot < method->code_size ? method->code + slot : slot;
}

/* Whether this memory looks like a method at all. */
bool method_is_sound(const struct layout *layout, const struct method *method);

/* Copies "class NUL name NUL signature" into the store, so that it outlives the class. The copy is found by
 * its content, because the addresses of an unloaded class are soon reused. False if method_is_sound fails.
 * `name` is 0 if the store is full. */
bool method_name(const struct layout *layout, const struct method *method, struct store *store,
                 char *workspace, uint32_t *name);

/* 0 if unknown. */
uint16_t method_line(const struct layout *layout, const struct method *method, uint32_t bci);

/* Returns the method's class. */
uintptr_t method_holder(const struct layout *layout, uintptr_t address);

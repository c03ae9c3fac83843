/* Reads Java objects without the JVM's help, and so without its barriers. An object may move at any time, so
 * each field is read only if the object has the expected class. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/hotspot.h"
#include "jvm/klass.h"

/* A short sequence of reads from the heap. An object is given by its address, and 0 means null or
 * unreadable. */
struct reading {
    const struct hotspot *vm;
    uint32_t collections;
    bool doubtful;
};

struct reading heap_begin(const struct hotspot *vm);

/* False if a collector may have moved any of the objects during the reading. */
bool heap_is_sure(const struct reading *reading);

/* How many collections have begun. */
uint32_t heap_collections(const struct hotspot *vm);

/* The object in a full-width slot outside the heap. */
uintptr_t heap_root(struct reading *reading, uintptr_t slot);

/* Reads the object in one of the JVM's own fields, which is a plain pointer up to JDK 15, and a handle in
 * later releases. */
uintptr_t heap_held(struct reading *reading, uintptr_t holder, struct vm_field field);

uintptr_t object_class(const struct hotspot *vm, uintptr_t object);

static inline bool object_is(const struct hotspot *vm, uintptr_t object, struct known_class *known) {
    return klass_extends(&vm->layout, object_class(vm, object), known);
}

/* Each gives 0 if the object has no such field. */
uintptr_t object_reference(struct reading *reading, uintptr_t object, struct known_field *field);
uint64_t object_long(const struct hotspot *vm, uintptr_t object, struct known_field *field);
uint32_t object_int(const struct hotspot *vm, uintptr_t object, struct known_field *field);

/* Writes a String as UTF-8 with a NUL, cut to `capacity`. False if it is no String. */
bool string_read(struct reading *reading, uintptr_t string, char *out, size_t capacity);

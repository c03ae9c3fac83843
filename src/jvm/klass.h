/* Reads a HotSpot Klass. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/layout.h"

/* A class of the JDK, which is never unloaded. Make it static and set the name; it is found when first met.
 */
struct known_class {
    const char *name;
    _Atomic uintptr_t klass;
};

/* An instance field of a known_class. It too is static, and is found on first use. */
struct known_field {
    struct known_class *owner;
    const char *name;
    _Atomic uint32_t offset;
};

/* Whether it is that class or a subclass. Any address is safe to pass. */
bool klass_extends(const struct layout *layout, uintptr_t klass, struct known_class *ancestor);

/* 0 unless the class has that field. */
uint32_t klass_field_offset(const struct layout *layout, uintptr_t klass, struct known_field *field);

/* The direct subclass with this name, or 0. */
uintptr_t klass_child(const struct layout *layout, uintptr_t klass, const char *name);

/* Copies the name, such as java/lang/String or [I, without a NUL. `out` has 64 KB. Returns its size. */
size_t klass_name(const struct layout *layout, uintptr_t klass, char *out);

bool klass_name_starts_with(const struct layout *layout, uintptr_t klass, const char *prefix);

/* Names the intrinsics, such as array copies and hashes, that share a few large blobs. Not signal-safe. */
#pragma once
#include "jvm/hotspot.h"
#include "native/modules.h"

/* The JVM's list of them, or 0 if libjvm has no symbol table. Needs the peek guard, like the next. */
uintptr_t stubs_find_list(const struct module *libjvm, const char *path);

/* False if no stub on the list holds pc. */
bool stubs_name(const struct hotspot *vm, uintptr_t list, uintptr_t pc, char *name, size_t capacity);

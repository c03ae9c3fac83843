/* Finds the blob, HotSpot's word for a piece of generated code, that holds a pc. Signal-safe; needs the peek
 * guard. */
#pragma once
#include "jvm/hotspot.h"
#include "native/modules.h"

enum blob_kind { BLOB_STUB, BLOB_NMETHOD, BLOB_NATIVE_WRAPPER };

struct blob {
    uintptr_t address;
    uintptr_t name;
    uintptr_t code;
    intptr_t frame_words; /* the return address included; 0 or less if it has no fixed frame */
    enum blob_kind kind;
};

bool blob_find(const struct hotspot *vm, uintptr_t pc, struct blob *blob);

static inline uintptr_t blob_end(const struct hotspot *vm, const struct blob *blob) {
    return blob->address + field_unsigned(blob->address, vm->layout.blob_size);
}

bool blob_holds(const struct hotspot *vm, const struct blob *blob, uintptr_t pc);

/* Finds one of the stubs that the JVM makes as it starts, by a prefix of its name. Not signal-safe. */
bool blob_find_early(const struct hotspot *vm, const char *name, struct blob *blob);

/* "vtable stub" or "itable stub" if the pc is in one, or else NULL. */
const char *blob_dispatch_name(const struct hotspot *vm, const struct blob *blob, uintptr_t pc);

/* Whether the blob converts arguments between interpreted and compiled code. */
bool blob_is_adapter(const struct hotspot *vm, const struct blob *blob);

/* Whether the blob replaces the compiled frame below it with interpreted frames. */
bool blob_deoptimises(const struct hotspot *vm, const struct blob *blob);

/* The first pc at which the frame is built, or 0 if the JVM does not say. */
uintptr_t blob_frame_complete(const struct hotspot *vm, const struct blob *blob);

/* These two name the intrinsics, such as array copies and hashes, that share a few large blobs. They are not
 * signal-safe. */

/* Returns the JVM's list of stubs, or 0 if libjvm has no symbol table. */
uintptr_t stubs_find_list(const struct module *libjvm, const char *path);

/* False if no stub on the list holds pc. */
bool stubs_name(const struct hotspot *vm, uintptr_t list, uintptr_t pc, char *name, size_t capacity);

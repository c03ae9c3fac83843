/* Redirects the calls that loaded modules make to a function of another. Needs the peek guard. */
#pragma once
#include "native/loader.h"
#include "sigsafe/peek.h"

#include <string.h>

/* In every module but this one, imports of `name` that lead to `from` are made to lead to `to`. So are
 * those not yet bound. Safe while other threads load and unload libraries. */
void imports_redirect(const char *name, uintptr_t from, uintptr_t to);

/* Like imports_redirect, but only in the module that holds `address`. False if none of its imports leads to
 * `to` afterwards. */
bool imports_redirect_within(uintptr_t address, const char *name, uintptr_t from, uintptr_t to);

/* Like imports_redirect_within, from the real function to the hook, or back. */
static inline bool imports_toggle_within(uintptr_t address, const char *name, uintptr_t real, uintptr_t hook,
                                         bool to_hook) {
    return imports_redirect_within(address, name, to_hook ? real : hook, to_hook ? hook : real);
}

/* Likewise one pointer in a module's data, such as a slot in a table of virtual functions. */
void pointer_redirect(uintptr_t slot, uintptr_t from, uintptr_t to);

/* Grows whenever a module is loaded. */
uint64_t imports_generation(void);

/* A word that the loader fills with a function's address. */
struct import {
    const struct dl_phdr_info *module;
    uintptr_t slot, target;
    uintptr_t name;
    uintptr_t own_address; /* of the module's definition, or of an executable's stub for it; or 0 */
    bool is_defined;       /* in this module */
    bool is_in_data;       /* a variable, which the program may have set to something else */
};

typedef void import_visitor(const struct import *import, void *context);

/* For a visitor of loader_each_module. */
void imports_each(const struct dl_phdr_info *module, import_visitor *visit, void *context);
bool loaded_module_holds(const struct dl_phdr_info *module, uintptr_t address);

/* Does nothing if the slot has changed since it was read. */
void import_swap(const struct import *import, uintptr_t to);

static inline bool import_is_named(const struct import *import, const char *name) {
    return peek_starts_with(import->name, name) && peek8(import->name + strlen(name)) == '\0';
}

static inline bool import_awaits_binding(const struct import *import) {
    return !import->is_in_data && import->target != import->own_address &&
           loaded_module_holds(import->module, import->target);
}

#include "native/definitions.h"

#include "base/array.h"
#include "native/imports.h"

#include <dlfcn.h>

static uintptr_t module_of(const void *address) {
    Dl_info info;
    return address && dladdr(address, &info) ? (uintptr_t)info.dli_fbase : 0;
}

static void check_for_stub(const struct import *import, void *context) {
    struct definition *found = context;
    if (!import->is_defined && import->own_address == found->address)
        found->stub = found->address;
}

/* The executable comes first. */
static int check_executable(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    if (loaded_module_holds(module, ((const struct definition *)context)->address))
        imports_each(module, check_for_stub, context);
    return 1;
}

/* A search from a library goes on to those that it needs, which may come later in the loader's order. */
static void *first_in_libraries(const char *name) {
    for (const struct link_map *link = _r_debug.r_map->l_next; link; link = link->l_next) {
        void *library = dlopen(link->l_name, RTLD_LAZY | RTLD_NOLOAD),
             *found = library ? dlsym(library, name) : NULL;
        if (library)
            dlclose(library);
        if (found && module_of(found) == module_of(link->l_ld))
            return found;
    }
    return NULL;
}

/* The answers are kept for forked children. glibc ends a child that calls dlopen if another thread was inside
 * it at the fork. */
static uintptr_t behind_stub(uintptr_t stub, const char *name) {
    static struct { uintptr_t stub, address; } known[128];
    size_t at = 0;
    while (at + 1 < COUNT_OF(known) && known[at].stub && known[at].stub != stub)
        at++;
    if (known[at].stub != stub) {
        known[at].address = (uintptr_t)first_in_libraries(name);
        known[at].stub = stub;
    }
    return known[at].address;
}

struct definition definition_of(const char *name) {
    struct definition found = {.address = (uintptr_t)dlsym(RTLD_DEFAULT, name)};
    if (found.address)
        loader_each_module(check_executable, &found);
    if (found.stub)
        found.address = behind_stub(found.stub, name);
    found.module = module_of((const void *)found.address);
    dlerror(); /* the program must not find our failure there */
    return found;
}

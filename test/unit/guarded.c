#include "unit/guarded.h"

#include "base/text.h"
#include "native/symbols.h"
#include "sigsafe/peek.h"

#include <dlfcn.h>
#include <limits.h>
#include <signal.h>

struct store *store;
struct modules *modules;
char workspace[TRACE_WORKSPACE_BYTES];

/* cmocka puts its own handlers in place before each test. A failed test never returns to release the
 * guard, so it is taken once, and its handlers are put back each time. */
static void keep_guard(void) {
    static struct sigaction segv, bus;
    if (!segv.sa_sigaction) {
        peek_guard_acquire();
        sigaction(SIGSEGV, NULL, &segv);
        sigaction(SIGBUS, NULL, &bus);
    }
    sigaction(SIGSEGV, &segv, NULL);
    sigaction(SIGBUS, &bus, NULL);
}

void guarded_run(void **test) {
    keep_guard();
    store = store_new(16 << 20);
    modules = modules_new(store);
    ((CMUnitTestFunction)*test)(NULL);
    modules_free(modules);
    store_free(store);
}

const char *plugin_path(const char *build) {
    static char path[PATH_MAX];
    char *self = realpath("/proc/self/exe", NULL);
    snprintf(path, sizeof path, "%.*slib%s.so", (int)(file_name_of(self) - self), self, build);
    free(self);
    return path;
}

void *plugin_open(const char *path) {
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        fail_msg("%s", dlerror());
    return library;
}

void *plugin_symbol(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (!symbol)
        fail_msg("%s", dlerror());
    return symbol;
}

char *name_in_module(const struct module *module, uintptr_t address) {
    const struct key stored = table_key(&store->names, module->path);
    char *path = strndup(stored.bytes, stored.size);
    struct symbol_query query = {.address = address - module->low};
    symbols_name_in_module(module, path, &query, 1);
    free(path);
    return query.name;
}

#include "unit/guarded.h"

#include "base/text.h"
#include "sigsafe/peek.h"

#include <dlfcn.h>
#include <limits.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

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

bool use_privileges(bool wanted) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2];
    assert_int_equal(syscall(SYS_capget, &header, sets), 0);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        sets[i].effective = wanted ? sets[i].permitted : sets[i].permitted & 1U << CAP_DAC_OVERRIDE;
    assert_int_equal(syscall(SYS_capset, &header, sets), 0);
    return sets[0].effective & 1U << CAP_SYS_ADMIN;
}

void shell(const char *format, ...) {
    char command[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    if (system(command) != 0)
        fail_msg("Failed: %s", command);
}

void guarded_run(void **test) {
    use_privileges(false);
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

char *name_with(struct module_symbols *known, const struct module *module, uintptr_t address) {
    const struct key stored = table_key(&store->names, module->real_path);
    char *path = strndup(stored.bytes, stored.size), *name = NULL;
    struct symbol_query query = {.address = address - module->low};
    assert_true(symbols_name_in_module(known, module, path, &query, 1));
    free(path);
    if (query.name)
        assert_true(asprintf(&name, "%s%s", query.name, query.is_stub ? "@plt" : "") > 0);
    return name;
}

char *name_in_module(const struct module *module, uintptr_t address) {
    struct module_symbols known = {0};
    char *name = name_with(&known, module, address);
    symbols_clear(&known);
    return name;
}

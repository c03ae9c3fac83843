#include "native/import_hooks.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/hash_table.h"
#include "native/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

enum { MAX_HOOKS = 128, LONGEST_NAME = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct hook_set {
    struct import_hook hooks[MAX_HOOKS];
    size_t count;
    uintptr_t excluded;
    bool is_installed;
    bool has_pending;      /* modules that need another look */
    uint64_t adds, subs;   /* the loader's counts at the last look */
    struct idmap finished; /* modules, by their program headers */
    char missed[128];
} set;

static void *(*real_dlsym)(void *library, const char *name);

static const struct import_hook *hook_for(const struct import *import) {
    char name[LONGEST_NAME];
    peek_string(name, import->name, sizeof name);
    for (const struct import_hook *hook = set.hooks; hook < set.hooks + set.count; hook++)
        if (*hook->name == *name && strcmp(hook->name, name) == 0)
            return hook;
    return NULL;
}

struct look {
    bool binds_globally; /* so a slot that awaits binding will lead to the real function */
    bool is_unrelocated, has_other_allocator;
    bool is_unfinished;
};

/* Until the loader gets to it, a slot holds 0 or an address that counts from the module's start. */
static void inspect(const struct import *import, void *context) {
    struct look *look = context;
    const struct import_hook *hook = hook_for(import);
    const uintptr_t target = import->target, bias = import->module->dlpi_addr;
    if (!hook || import->is_in_data || target == hook->real.address || target == hook->hook ||
        (target && target == hook->real.stub) || import_awaits_binding(import))
        return;
    if (!target || (bias && loaded_module_holds(import->module, bias + target)))
        look->is_unrelocated = true;
    else
        look->has_other_allocator |= hook->of_allocator;
}

static void redirect(const struct import *import, void *context) {
    struct look *look = context;
    const struct import_hook *hook = hook_for(import);
    if (!hook || (hook->of_allocator && look->has_other_allocator))
        return;
    const bool awaits_binding = import_awaits_binding(import);
    if (import->target == hook->real.address || (awaits_binding && look->binds_globally))
        import_swap(import, hook->hook);
    look->is_unfinished |= awaits_binding || peek64(import->slot) != import->target;
}

static bool is_excluded(const struct dl_phdr_info *module) {
    return loaded_module_holds(module, (uintptr_t)own_code_begin) ||
           loaded_module_holds(module, set.excluded);
}

/* A thread that is binding a function lazily can overwrite our hook. So a module is finished only after a
 * pass that changes nothing. */
static int look_at(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    if (module->dlpi_subs != set.subs)
        idmap_clear(&set.finished);
    set.adds = module->dlpi_adds;
    set.subs = module->dlpi_subs;
    if (idmap_get(&set.finished, (uintptr_t)module->dlpi_phdr, &(uint32_t){0}) || is_excluded(module))
        return 0;
    struct look look = {.binds_globally = loader_binds_globally(module)};
    imports_each(module, inspect, &look);
    if (!look.is_unrelocated)
        imports_each(module, redirect, &look);
    if (look.has_other_allocator)
        snprintf(set.missed, sizeof set.missed, "%s", *module->dlpi_name ? module->dlpi_name : "the program");
    set.has_pending |= look.is_unrelocated || look.is_unfinished ||
                       !idmap_put(&set.finished, (uintptr_t)module->dlpi_phdr, 0);
    return 0;
}

/* The caller may hold the loader's lock, for which the holder of ours is waiting. */
static bool take_lock(void) {
    const struct timespec limit = to_timespec(clock_read(CLOCK_REALTIME) + SECOND / 10);
    return pthread_mutex_timedlock(&lock, &limit) == 0;
}

__attribute__((noinline)) void import_hooks_refresh(void) {
    const int saved_errno = errno;
    if (!take_lock())
        return;
    if (set.is_installed && (set.has_pending || imports_generation() != set.adds)) {
        struct fault_mask mask;
        peek_unblock_faults(&mask);
        set.has_pending = false;
        loader_each_module(look_at, NULL);
        peek_restore_faults(&mask);
    }
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

/* Foreign function interfaces reach malloc in this way. */
__attribute__((noinline)) static void *look_up_in(void *library, const char *name) {
    void *found = real_dlsym(library, name);
    if (!found || !take_lock())
        return found;
    for (const struct import_hook *hook = set.hooks; set.is_installed && hook < set.hooks + set.count; hook++)
        if (hook->of_allocator && hook->real.address == (uintptr_t)found && strcmp(hook->name, name) == 0)
            found = (void *)hook->hook;
    pthread_mutex_unlock(&lock);
    return found;
}

/* With RTLD_DEFAULT or RTLD_NEXT, the result depends on the caller, so this must end in a tail call. For the
 * same reason, dlopen has no hook. */
static void *on_dlsym(void *library, const char *name) {
    import_hooks_refresh();
    return library == RTLD_DEFAULT || library == RTLD_NEXT ? real_dlsym(library, name)
                                                           : look_up_in(library, name);
}

void import_hooks_add(struct import_hook hook) {
    pthread_mutex_lock(&lock);
    size_t at = 0;
    while (at < set.count && strcmp(set.hooks[at].name, hook.name) != 0)
        at++;
    if (hook.real.address && at == set.count && at < MAX_HOOKS)
        set.hooks[set.count++] = hook;
    pthread_mutex_unlock(&lock);
}

void import_hooks_install(uintptr_t excluded) {
#ifdef __OPTIMIZE__
    const bool has_tail_calls = true;
#else
    const bool has_tail_calls = false;
#endif
    const struct definition lookup = definition_of("dlsym");
    real_dlsym = (__typeof__(real_dlsym))lookup.address;
    if (has_tail_calls)
        import_hooks_add((struct import_hook){"dlsym", lookup, (uintptr_t)on_dlsym, false, HOOKS_FOR_ALL});
    pthread_mutex_lock(&lock);
    set.excluded = excluded ? excluded : set.excluded;
    set.is_installed = set.has_pending = true;
    idmap_clear(&set.finished);
    *set.missed = '\0';
    pthread_mutex_unlock(&lock);
    import_hooks_refresh();
}

static bool is_removed(const struct import_hook *hook, enum hook_owner owner) {
    return hook->owner == owner || owner == HOOKS_FOR_ALL;
}

static void restore(const struct import *import, void *owner) {
    const struct import_hook *hook = is_own_code((const void *)import->target) ? hook_for(import) : NULL;
    if (hook && import->target == hook->hook && is_removed(hook, *(enum hook_owner *)owner))
        import_swap(import, hook->real.address);
}

static int restore_in(struct dl_phdr_info *module, size_t size, void *owner) {
    (void)size;
    imports_each(module, restore, owner);
    return 0;
}

void import_hooks_remove(enum hook_owner owner) {
    struct fault_mask mask;
    peek_unblock_faults(&mask);
    pthread_mutex_lock(&lock);
    bool has_others = false;
    for (size_t i = 0; i < set.count; i++)
        has_others |= set.hooks[i].owner != owner && set.hooks[i].owner != HOOKS_FOR_ALL;
    owner = has_others ? owner : HOOKS_FOR_ALL;
    loader_each_module(restore_in, &owner);
    idmap_clear(&set.finished);
    size_t kept = 0;
    for (size_t i = 0; i < set.count; i++)
        if (!is_removed(&set.hooks[i], owner))
            set.hooks[kept++] = set.hooks[i];
    set.count = kept;
    set.is_installed = has_others;
    set.excluded = owner == HOOKS_FOR_LOCKS ? set.excluded : 0;
    pthread_mutex_unlock(&lock);
    peek_restore_faults(&mask);
}

void import_hooks_after_fork(void) {
    pthread_mutex_init(&lock, NULL);
    set.finished = (struct idmap){0};
    set.is_installed = false;
    set.count = 0;
}

const char *import_hooks_missed(void) {
    return set.missed;
}

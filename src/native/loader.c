#include "native/loader.h"

#include "base/hook_lock.h"
#include "native/loader_lock.h"
#include "native/program_headers.h"

#include <string.h>

static struct hook_lock lock = HOOK_LOCK_INITIALIZER;
static _Atomic pthread_t forking_holder;
static bool list_is_locked; /* for good, in this child */
static struct dl_phdr_info first_module;

static void before_fork(void) {
    if (hook_lock_take(&lock))
        forking_holder = pthread_self();
}

static void after_fork_in_parent(void) {
    if (forking_holder != pthread_self())
        return;
    forking_holder = 0;
    hook_lock_release(&lock);
}

static void after_fork_in_child(void) {
    forking_holder = 0;
    lock = (struct hook_lock)HOOK_LOCK_INITIALIZER;
    list_is_locked = loader_lock_is_held();
}

static int note_first_module(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)unused;
    memcpy(&first_module, module, size < sizeof first_module ? size : sizeof first_module);
    return 1;
}

static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    const bool is_locked = hook_lock_take(&lock);
    loader_lock_find();
    dl_iterate_phdr(note_first_module, NULL);
    if (is_locked)
        hook_lock_release(&lock);
}

void loader_watch_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
}

struct dl_phdr_info loader_executable(void) {
    loader_watch_forks();
    return first_module;
}

bool loader_is_stuck(void) {
    return list_is_locked;
}

void loader_each_module(int (*visit)(struct dl_phdr_info *module, size_t size, void *context),
                        void *context) {
    loader_watch_forks();
    if (list_is_locked) {
        visit(&first_module, sizeof first_module, context);
        return;
    }
    const bool is_locked = hook_lock_take(&lock);
    dl_iterate_phdr(visit, context);
    if (is_locked)
        hook_lock_release(&lock);
}

/* The private part of glibc's record lists the scopes that it searches. That of the whole program lies in the
 * executable's record, and begins with an array whose first item is that record. */
static bool is_global_scope(uintptr_t scope) {
    const uintptr_t executable = (uintptr_t)_r_debug.r_map;
    return scope > executable && scope - executable < LINK_BYTES && peek64(scope) &&
           peek64(peek64(scope)) == executable;
}

/* The executable searches the global scope first, so its record shows at which offset a module's first scope
 * is stored. */
bool loader_binds_globally(const struct dl_phdr_info *module) {
    const struct link_map *link = _r_debug.r_map;
    size_t first_scope = sizeof *link;
    while (first_scope < LINK_BYTES && !is_global_scope(peek64((uintptr_t)link + first_scope)))
        first_scope += sizeof(uintptr_t);
    while (link && (link->l_addr != module->dlpi_addr || link->l_name != module->dlpi_name))
        link = link->l_next;
    return link && first_scope < LINK_BYTES && is_global_scope(peek64((uintptr_t)link + first_scope));
}

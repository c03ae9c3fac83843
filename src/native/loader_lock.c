#include "native/loader_lock.h"

#include "base/array.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#ifdef __GLIBC__

static const pthread_mutex_t *found;

/* The lock is one of a few recursive mutexes in the loader's private data, and the one that we take once more
 * inside dl_iterate_phdr. */
struct search {
    const uint64_t *data;
    size_t places;
    pid_t tid;
    unsigned depth_outside[1024];
};

static unsigned depth_at(const struct search *search, size_t place) {
    const volatile pthread_mutex_t *mutex = (const volatile pthread_mutex_t *)(search->data + place);
    return mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE && mutex->__data.__owner == search->tid
               ? mutex->__data.__count
               : 0;
}

static int look_inside(struct dl_phdr_info *module, size_t size, void *context) {
    (void)module, (void)size;
    const struct search *search = context;
    for (size_t place = 0; place < search->places; place++)
        if (depth_at(search, place) > search->depth_outside[place])
            found = (const pthread_mutex_t *)(search->data + place);
    return 1;
}

void loader_lock_find(void) {
    struct search search = {dlsym(RTLD_DEFAULT, "_rtld_global"), .tid = gettid()};
    dlerror(); /* the program must not find our failure there */
    const Elf64_Sym *symbol = NULL;
    if (!search.data || !dladdr1(search.data, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return;
    for (; search.places < COUNT_OF(search.depth_outside) &&
           search.places * sizeof *search.data + sizeof(pthread_mutex_t) <= symbol->st_size;
         search.places++)
        search.depth_outside[search.places] = depth_at(&search, search.places);
    dl_iterate_phdr(look_inside, &search);
}

bool loader_lock_is_held(void) {
    return found && found->__data.__lock;
}

#else

/* musl's fork takes its lock. */
void loader_lock_find(void) {
}

bool loader_lock_is_held(void) {
    return false;
}

#endif

#include "source/memory/mmap_hooks.h"

#include "native/import_hooks.h"
#include "source/memory/tracker.h"

#include <sys/mman.h>

static __typeof__(mmap) *real_mmap, *real_mmap64;
static int (*real_munmap)(void *, size_t);
static void *(*real_mremap)(void *, size_t, size_t, int, ...);

static inline void *note_mapping(void *address, size_t size, const void *caller) {
    if (address != MAP_FAILED && !is_own_code(caller))
        tracker_on_map((uintptr_t)address, size, (uintptr_t)caller);
    return address;
}

static void *on_mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
    return note_mapping(real_mmap(hint, size, protection, flags, fd, offset), size,
                        __builtin_return_address(0));
}

static void *on_mmap64(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
    return note_mapping(real_mmap64(hint, size, protection, flags, fd, offset), size,
                        __builtin_return_address(0));
}

/* The table comes first, since another thread may get those addresses at once. */
static int on_munmap(void *address, size_t size) {
    if (!is_own_code(__builtin_return_address(0)))
        tracker_on_unmap((uintptr_t)address, size);
    return real_munmap(address, size);
}

/* Growing in place often fails, and the mapping must then keep its stack. */
static void *on_mremap(void *old, size_t old_size, size_t size, int flags, void *wanted) {
    if (flags & MREMAP_MAYMOVE || size < old_size)
        tracker_on_unmap((uintptr_t)old, old_size);
    return note_mapping(real_mremap(old, old_size, size, flags, wanted), size, __builtin_return_address(0));
}

void mmap_hooks_add(void) {
    const struct definition map = definition_of("mmap"), map64 = definition_of("mmap64"),
                            unmap = definition_of("munmap"), remap = definition_of("mremap");
    real_mmap = (__typeof__(real_mmap))map.address;
    real_mmap64 = (__typeof__(real_mmap64))map64.address;
    real_munmap = (__typeof__(real_munmap))unmap.address;
    real_mremap = (__typeof__(real_mremap))remap.address;
    import_hooks_add((struct import_hook){"mmap", map, (uintptr_t)on_mmap, false, HOOKS_FOR_MEMORY});
    import_hooks_add((struct import_hook){"mmap64", map64, (uintptr_t)on_mmap64, false, HOOKS_FOR_MEMORY});
    import_hooks_add((struct import_hook){"munmap", unmap, (uintptr_t)on_munmap, false, HOOKS_FOR_MEMORY});
    import_hooks_add((struct import_hook){"mremap", remap, (uintptr_t)on_mremap, false, HOOKS_FOR_MEMORY});
}

#include "resolve/kernel_names.h"

void kernel_names_add(struct profile *profile, struct symbol_cache *cache) {
    symbol_cache_enter(cache);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->addresses.count; i++) {
        const struct native_address place = profile->addresses.items[i];
        const char *name =
            place.file == FILE_KERNEL ? symbol_cache_name_in_kernel(cache, place.address) : NULL;
        if (name)
            profile->frames.items[place.frame].name = strings_add(&profile->strings, name);
        if (place.file != FILE_KERNEL)
            profile->addresses.items[kept++] = place;
    }
    if (kept < profile->addresses.count && !cache->kernel.list.count)
        profile_add_note(profile,
                         "Kernel frames have no names here (sysctl kernel.kptr_restrict=0 shows them)");
    profile->addresses.count = kept;
    profile->out_of_memory |= profile->strings.out_of_memory;
    symbol_cache_leave(cache);
}

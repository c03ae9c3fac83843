#include "native/symbol_cache.h"

#include "base/clock.h"
#include "native/symbol_tables.h"

#include <stdlib.h>
#include <string.h>

#define LIFE (600 * SECOND)

void symbol_cache_enter(struct symbol_cache *cache) {
    cache->users++;
}

void symbol_cache_clear(struct symbol_cache *cache) {
    for (uint32_t i = 0; i < cache->modules.count; i++)
        symbols_clear(&cache->modules.items[i].symbols);
    for (uint32_t i = 0; i < cache->inherited.count; i++)
        symbols_clear(&cache->inherited.items[i].symbols);
    free(cache->modules.items);
    free(cache->inherited.items);
    kernel_symbols_clear(&cache->kernel);
    *cache = (struct symbol_cache){0};
}

void symbol_cache_leave(struct symbol_cache *cache) {
    if (!--cache->users)
        symbol_cache_clear(cache);
}

/* Only a build id shows for certain that it is the same file. */
static void hand_on_modules(struct cached_module *modules, uint32_t count, struct symbol_cache *next) {
    for (uint32_t i = 0; i < count; i++)
        if (modules[i].id.build_id_size && clock_now() - modules[i].since <= LIFE &&
            ARRAY_PUSH(&next->inherited, modules[i]))
            modules[i] = (struct cached_module){0};
}

static struct cached_module inherit(struct symbol_cache *cache, const struct binary_id *id) {
    for (uint32_t i = 0; i < cache->inherited.count; i++) {
        const struct cached_module found = cache->inherited.items[i];
        if (found.id.build_id_size != id->build_id_size ||
            memcmp(found.id.build_id, id->build_id, id->build_id_size) != 0)
            continue;
        cache->inherited.items[i] = cache->inherited.items[--cache->inherited.count];
        return found;
    }
    return (struct cached_module){.id = *id, .since = clock_now()};
}

void symbol_cache_hand_on(struct symbol_cache *cache, struct symbol_cache *next) {
    hand_on_modules(cache->modules.items, cache->modules.count, next);
    hand_on_modules(cache->inherited.items, cache->inherited.count, next);
    if (next->sought_kernel || !cache->sought_kernel || clock_now() - cache->kernel_listed_at > LIFE)
        return;
    next->kernel = cache->kernel;
    next->kernel_listed_at = cache->kernel_listed_at;
    next->sought_kernel = true;
    cache->kernel = (struct kernel_symbols){0};
    cache->sought_kernel = false;
}

/* Past the limit, a module's MiniDebugInfo is unpacked anew for each pass. */
static void keep_to_limit(struct symbol_cache *cache, struct table_memory *newest) {
    size_t kept = 0;
    for (uint32_t i = 0; i < cache->modules.count; i++)
        kept += cache->modules.items[i].symbols.memory.minidebug.size;
    if (kept <= MINIDEBUG_MAX_BYTES / 2)
        return;
    free(newest->minidebug.data);
    *newest = (struct table_memory){.checksums = newest->checksums};
}

bool symbol_cache_name(struct symbol_cache *cache, const struct modules *modules, uint32_t id,
                       const char *path, struct symbol_query *queries, size_t count) {
    while (cache->modules.count <= id)
        if (!ARRAY_PUSH(&cache->modules, (struct cached_module){0}))
            return false;
    if (!cache->modules.items[id].since)
        cache->modules.items[id] = inherit(cache, &modules->items[id].id);
    struct module_symbols *known = &cache->modules.items[id].symbols;
    const bool fits = symbols_name_in_module(known, &modules->items[id], path, queries, count);
    if (known->memory.minidebug.size)
        keep_to_limit(cache, &known->memory);
    return fits;
}

const char *symbol_cache_name_in_kernel(struct symbol_cache *cache, uint64_t address) {
    if (!cache->sought_kernel) {
        kernel_symbols_load(&cache->kernel, "/proc/kallsyms");
        cache->kernel_listed_at = clock_now();
        cache->sought_kernel = true;
    }
    return kernel_symbols_find(&cache->kernel, address);
}

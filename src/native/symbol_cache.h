/* Caches the symbols that were read to name one recording's frames. The pieces of a run and its final profile
 * share it, and it is emptied when its last user leaves. Not thread-safe. Zero-initialised is empty. */
#pragma once
#include "native/kernel_symbols.h"
#include "native/symbols.h"

struct cached_module {
    struct module_symbols symbols;
    struct binary_id id;
    uint64_t since;
};

struct symbol_cache {
    unsigned users;
    ARRAY(struct cached_module) modules;   /* by id */
    ARRAY(struct cached_module) inherited; /* from earlier recordings, and not yet asked for */
    struct kernel_symbols kernel;
    bool sought_kernel;
    uint64_t kernel_listed_at;
};

void symbol_cache_enter(struct symbol_cache *cache);
void symbol_cache_leave(struct symbol_cache *cache);
void symbol_cache_clear(struct symbol_cache *cache);

/* Moves what it knows to the cache of the next recording. What is some minutes old is not moved, since the
 * kernel may have loaded modules, and the answers would grow with every address that was ever sampled. */
void symbol_cache_hand_on(struct symbol_cache *cache, struct symbol_cache *next);

/* As symbols_name_in_module, for the module with this id. */
bool symbol_cache_name(struct symbol_cache *cache, const struct modules *modules, uint32_t id,
                       const char *path, struct symbol_query *queries, size_t count);

/* Borrowed until the next call, or NULL. */
const char *symbol_cache_name_in_kernel(struct symbol_cache *cache, uint64_t address);

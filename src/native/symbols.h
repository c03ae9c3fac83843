/* Names the sampled addresses of a module, in one pass over its symbols. Memory follows
 * the addresses asked for, not the size of the table. Not signal-safe. */
#pragma once
#include "native/modules.h"

struct symbol_query {
    uint64_t address; /* in a module, the offset from its lowest address */
    uint32_t frame;   /* for the caller's use */
    char *name;       /* NULL at first; the answer, if there is one, for the caller to free */
    uint64_t start;   /* of the function around the address, as far as that is known */
};

void symbols_sort(struct symbol_query *queries, size_t count);

/* Both take sorted queries. The first needs the peek guard. */
void symbols_name_in_module(const struct module *module, const char *path, struct symbol_query *queries,
                            size_t count);

/* The address of a variable that the module need not export, or 0. Needs the peek guard. */
uintptr_t symbols_find_variable(const struct module *module, const char *path, const char *name, size_t size);

/* Likewise a function, by the start of its mangled name. */
uintptr_t symbols_find_function(const struct module *module, const char *path, const char *prefix);

/* Names the sampled addresses of a module, in one pass over its symbols. Its memory grows with the number of
 * addresses, not with the size of the table. Needs the peek guard. Not signal-safe. */
#pragma once
#include "base/array.h"
#include "base/hash_table.h"
#include "native/symbol_tables.h"

struct symbol_query {
    uint64_t address; /* in a module, the offset from its lowest address */
    uint32_t frame;   /* for the caller's use */
    bool is_stub;     /* in the PLT, on the way to `name` */
    const char *name; /* the answer, or NULL; borrowed until the next call */
    uint64_t start;   /* of the function around the address, as far as that is known */
};

/* The answers so far for one module, so that only a new function costs a pass. Zero at first. */
struct module_symbols {
    ARRAY(struct symbol_answer) answers;
    struct idmap by_address;
    struct table_memory memory;
    uint32_t passes;
    bool lacked_descriptors; /* so the last answers may be poorer than they need be */
};

void symbols_sort(struct symbol_query *queries, size_t count);

/* Takes sorted queries. False when memory runs out. */
bool symbols_name_in_module(struct module_symbols *known, const struct module *module, const char *path,
                            struct symbol_query *queries, size_t count);

void symbols_clear(struct module_symbols *known);

/* The address of a variable that the module need not export, or 0. The name may be a prefix, and a size of 0
 * matches any. */
uintptr_t symbols_find_variable(const struct module *module, const char *path, const char *name, size_t size);

/* The address of such a function, found by a prefix of its mangled name, or 0. */
uintptr_t symbols_find_function(const struct module *module, const char *path, const char *prefix);

struct code_range {
    uintptr_t start, size;
};

/* Like symbols_find_function, but also gives the size. A prefix that ends in $ must match the whole name. */
struct code_range symbols_find_code(const struct module *module, const char *path, const char *prefix);

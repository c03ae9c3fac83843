#include "native/symbols.h"

#include "base/text.h"
#include "native/eh_frame.h"
#include "native/symtab.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int by_address(const void *left, const void *right) {
    const uint64_t a = ((const struct symbol_query *)left)->address,
                   b = ((const struct symbol_query *)right)->address;
    return (a > b) - (a < b);
}

void symbols_sort(struct symbol_query *queries, size_t count) {
    if (count)
        qsort(queries, count, sizeof *queries, by_address);
}

static size_t first_at_or_after(const struct symbol_query *queries, size_t count, uint64_t address) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = (low + count) / 2;
        if (queries[middle].address < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Of aliases such as read, __read and __libc_read, the one that programmers write. */
static bool is_plainer(const char *name, const char *other) {
    const size_t underscores = strspn(name, "_"), other_underscores = strspn(other, "_");
    return underscores != other_underscores ? underscores < other_underscores : strlen(name) < strlen(other);
}

/* The symbol that starts nearest below the address wins. */
static void offer(struct symbol_query *query, uint64_t start, const char *name) {
    if (query->name && (start < query->start || (start == query->start && !is_plainer(name, query->name))))
        return;
    free(query->name);
    query->name = strdup(name);
    query->start = start;
}

struct module_pass {
    const struct symtab *table;
    uint64_t lowest_address;
    struct symbol_query *queries;
    size_t count;
};

static void offer_symbol(const Elf64_Sym *symbol, void *context) {
    const struct module_pass *pass = context;
    const unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
        return;
    const uint64_t start = symbol->st_value - pass->lowest_address;
    char *name = NULL;
    /* Assembly routines may state no size, and are then known by where their CFI begins. */
    for (size_t i = first_at_or_after(pass->queries, pass->count, start);
         i < pass->count && (pass->queries[i].address - start < symbol->st_size ||
                             (!symbol->st_size && pass->queries[i].start == start));
         i++) {
        if (!name && !(name = symtab_name(pass->table, symbol)))
            return;
        name[strcspn(name, "@")] = '\0';
        offer(&pass->queries[i], start, name);
    }
    free(name);
}

void symbols_name_in_module(const struct module *module, const char *path, struct symbol_query *queries,
                            size_t count) {
    char workspace[MODULE_HEAD_BYTES];
    const uintptr_t eh_frame_hdr = module_is_loaded(module, workspace) ? module->eh_frame_hdr : 0;
    for (size_t i = 0; i < count; i++) {
        struct fde fde;
        const bool has_cfi = eh_frame_find(eh_frame_hdr, module->low + queries[i].address, &fde);
        queries[i].start = has_cfi ? fde.function - module->low : queries[i].address;
    }
    struct symtab table;
    if (!symtab_open(&table, module, path))
        return;
    symtab_each(&table, offer_symbol,
                &(struct module_pass){&table, module->low - module->bias, queries, count});
    symtab_close(&table);
}

struct symbol_search {
    const struct symtab *table;
    const char *prefix;
    unsigned type;
    uint64_t size; /* 0 for any */
    uint64_t value;
};

static void match_symbol(const Elf64_Sym *symbol, void *context) {
    struct symbol_search *search = context;
    if (search->value || ELF64_ST_TYPE(symbol->st_info) != search->type ||
        (search->size && symbol->st_size != search->size))
        return;
    char *name = symtab_name(search->table, symbol);
    /* A dot marks a piece that the compiler has split off. */
    if (name && starts_with(name, search->prefix) && !strchr(name, '.'))
        search->value = symbol->st_value;
    free(name);
}

static uintptr_t find_symbol(const struct module *module, const char *path, struct symbol_search search) {
    struct symtab table;
    if (!symtab_open(&table, module, path))
        return 0;
    search.table = &table;
    symtab_each(&table, match_symbol, &search);
    symtab_close(&table);
    return search.value ? module->bias + search.value : 0;
}

uintptr_t symbols_find_variable(const struct module *module, const char *path, const char *name,
                                size_t size) {
    return find_symbol(module, path,
                       (struct symbol_search){.prefix = name, .type = STT_OBJECT, .size = size});
}

uintptr_t symbols_find_function(const struct module *module, const char *path, const char *prefix) {
    return find_symbol(module, path, (struct symbol_search){.prefix = prefix, .type = STT_FUNC});
}

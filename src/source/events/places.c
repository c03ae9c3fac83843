#include "source/events/places.h"

#include "base/array.h"
#include "base/text.h"
#include "native/demangle.h"
#include "native/symbol_tables.h"
#include "perf/names.h"
#include "sigsafe/peek.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <stdlib.h>

struct mapping {
    uint64_t start, end, offset;
    char line[PATH_MAX + 128];
    const char *path;
};

/* Of a file, that is. */
static bool next_mapping(FILE *maps, struct mapping *mapping) {
    while (fgets(mapping->line, sizeof mapping->line, maps)) {
        char *at;
        mapping->line[strcspn(mapping->line, "\n")] = '\0';
        mapping->start = strtoull(mapping->line, &at, 16);
        mapping->end = strtoull(at + 1, &at, 16);
        mapping->offset = strtoull(at + strlen(" rwxp "), &at, 16);
        if ((mapping->path = strchr(at, '/')) != NULL)
            return true;
    }
    return false;
}

struct search {
    const struct perf_spec *spec;
    const struct symtab *table;
    struct nearest nearest;
    uint64_t value;
    bool is_indirect; /* the symbol is the function that chooses one */
};

/* A C++ name has no parameters, so the first overload is taken. A dot marks a piece that was split off. */
static bool is_cpp_name_of(const char *symbol, const char *wanted) {
    const char *colon = strrchr(wanted, ':');
    if (!colon || !strstr(symbol, colon + 1) || strchr(symbol, '.'))
        return false;
    const struct demangled name = demangle(symbol);
    const bool same = name.text && name.name_size == strlen(wanted) && starts_with(name.text, wanted);
    free(name.text);
    return same;
}

static void match_symbol(const Elf64_Sym *symbol, void *context) {
    struct search *search = context;
    const unsigned type = ELF64_ST_TYPE(symbol->st_info);
    const bool wants_code = search->spec->kind == PERF_UPROBE || search->spec->access == HW_BREAKPOINT_X;
    if (search->value || !(type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_OBJECT && !wants_code)))
        return;
    char *name = symtab_name(search->table, symbol);
    if (name && (strcmp(name, search->spec->symbol) == 0 || is_cpp_name_of(name, search->spec->symbol))) {
        search->value = symbol->st_value;
        search->is_indirect = type == STT_GNU_IFUNC;
    } else if (name) {
        nearest_offer(&search->nearest, name);
    }
    free(name);
}

static void search_module(struct search *search, const struct module *module, const char *path) {
    struct symbol_tables tables;
    struct table_memory memory = {0};
    symbol_tables_open(&tables, module, path, &memory);
    for (size_t i = 0; i < COUNT_OF(tables.tables); i++) {
        search->table = &tables.tables[i];
        symtab_each(search->table, match_symbol, search);
    }
    symbol_tables_close(&tables);
    free(memory.minidebug.data);
}

static bool is_file(const char *path, const char *wanted) {
    char real[PATH_MAX];
    return strcmp(file_name_of(path), wanted) == 0 || (realpath(wanted, real) && strcmp(real, path) == 0);
}

static uint64_t search_modules(struct search *search, FILE *maps) {
    struct store *store = store_new(1 << 20);
    struct modules *modules = store ? modules_new(store) : NULL;
    char workspace[MODULE_HEAD_BYTES];
    uint64_t address = 0;
    rewind(maps);
    for (struct mapping mapping; modules && !address && next_mapping(maps, &mapping);) {
        const char *wanted = search->spec->path;
        const struct module *module = mapping.offset || (*wanted && !is_file(mapping.path, wanted))
                                          ? NULL
                                          : modules_find(modules, mapping.start, workspace);
        if (module && module->low == mapping.start && module->low != (uintptr_t)own_code_begin)
            search_module(search, module, mapping.path);
        address = module && search->value ? module->bias + search->value : 0;
    }
    modules_free(modules);
    store_free(store);
    return address;
}

/* The loader knows which of several definitions is in use, and which variant of an indirect function. */
static bool find_symbol(const struct perf_spec *spec, FILE *maps, uint64_t *address, struct error *error) {
    struct search search = {.spec = spec, .nearest.word = spec->symbol};
    const uint64_t in_use = (uintptr_t)dlsym(RTLD_DEFAULT, spec->symbol);
    if (spec->is_bare_word)
        perf_offer_names(&search.nearest);
    *address = in_use && !*spec->path ? in_use : search_modules(&search, maps);
    if (search.is_indirect)
        *address = in_use;
    if (*address)
        return true;
    if (spec->is_bare_word)
        return fail(error,
                    "Unknown event '%s': perf has none of that name, and the process no such function%s",
                    spec->symbol, nearest_advice(&search.nearest).text);
    return fail(error, "Cannot find '%s' in %s%s%s", spec->symbol, *spec->path ? spec->path : "the process",
                *spec->path ? ", which must be loaded" : "", nearest_advice(&search.nearest).text);
}

static bool place_in_file(struct perf_spec *spec, FILE *maps, uint64_t address, struct error *error) {
    rewind(maps);
    for (struct mapping mapping; next_mapping(maps, &mapping);) {
        if (address < mapping.start || address >= mapping.end || strlen(mapping.path) >= sizeof spec->path)
            continue;
        snprintf(spec->path, sizeof spec->path, "%s", mapping.path);
        spec->code.config[2] = address - mapping.start + mapping.offset;
        return true;
    }
    return fail(error, "%s is not in a file with a path of less than %d bytes", spec->name, PERF_TEXT_BYTES);
}

bool places_resolve(struct perf_settings *settings, struct error *error) {
    bool found = true;
    for (struct perf_spec *spec = settings->events; found && spec < settings->events + settings->count;
         spec++) {
        if (!*spec->symbol || spec->kind == PERF_KPROBE)
            continue;
        FILE *maps = fopen("/proc/self/maps", "re");
        if (!maps)
            return fail_errno(error, "Cannot look for %s in /proc/self/maps", spec->symbol);
        uint64_t address;
        found =
            find_symbol(spec, maps, &address, error) &&
            (spec->kind != PERF_UPROBE || place_in_file(spec, maps, address + spec->code.config[2], error));
        if (spec->kind == PERF_BREAKPOINT)
            spec->code.config[1] += address;
        fclose(maps);
    }
    return found;
}

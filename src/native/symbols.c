#include "native/symbols.h"

#include "base/text.h"
#include "native/eh_frame.h"
#include "native/plt.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It holds for the addresses from `low` to before `high` that share the CFI of the one asked for. */
struct symbol_answer {
    uint64_t address, start, low, high;
    char *name;
    bool is_stub, is_weak;
};

static int by_address(const void *left, const void *right) {
    const uint64_t a = ((const struct symbol_query *)left)->address,
                   b = ((const struct symbol_query *)right)->address;
    return (a > b) - (a < b);
}

void symbols_sort(struct symbol_query *queries, size_t count) {
    if (count)
        qsort(queries, count, sizeof *queries, by_address);
}

static size_t first_at_or_after(const struct symbol_answer *answers, size_t count, uint64_t address) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = (low + count) / 2;
        if (answers[middle].address < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Among aliases such as read and __read, prefers the one that programmers write. Among indirect functions,
 * the weak symbols are old names, such as index for strchr. */
static bool is_plainer(const char *name, bool is_weak, const struct symbol_answer *other) {
    const size_t underscores = strspn(name, "_"), other_underscores = strspn(other->name, "_");
    if (underscores != other_underscores)
        return underscores < other_underscores;
    return is_weak != other->is_weak ? other->is_weak : strlen(name) < strlen(other->name);
}

/* The symbol that starts nearest below the address wins. */
static void offer(struct symbol_answer *answer, uint64_t start, const char *name, bool is_weak) {
    if (answer->name &&
        (start < answer->start || (start == answer->start && !is_plainer(name, is_weak, answer))))
        return;
    free(answer->name);
    answer->name = strdup(name);
    answer->start = start;
    answer->is_weak = is_weak;
}

enum { GRANULE_BITS = 12, GRANULES = 1 << 13 };

/* Where the functions that are asked for lie. Addresses wrap around, so a set bit may be a false alarm. */
struct granules {
    uint64_t bits[GRANULES / 64];
};

struct pass {
    const struct symtab *table;
    uint64_t lowest_address, size;
    struct symbol_answer *answers;
    size_t count;
    const struct granules *granules; /* NULL for all */
};

/* An answer's range must not cross the start or the end of a symbol. Returns the first answer at or after
 * that address. */
static size_t mark_edge(const struct pass *pass, uint64_t edge) {
    const size_t next = first_at_or_after(pass->answers, pass->count, edge);
    if (next < pass->count && edge > pass->answers[next].low)
        pass->answers[next].low = edge;
    if (next > 0 && edge < pass->answers[next - 1].high)
        pass->answers[next - 1].high = edge;
    return next;
}

static bool is_near_answer(const struct pass *pass, uint64_t start, uint64_t size) {
    if (!pass->granules || size >> GRANULE_BITS >= GRANULES)
        return true;
    for (uint64_t at = start >> GRANULE_BITS; at <= (start + size) >> GRANULE_BITS; at++)
        if (pass->granules->bits[at % GRANULES / 64] >> at % 64 & 1)
            return true;
    return false;
}

static void offer_symbol(const Elf64_Sym *symbol, void *context) {
    const struct pass *pass = context;
    const unsigned type = ELF64_ST_TYPE(symbol->st_info);
    const uint64_t start = symbol->st_value - pass->lowest_address;
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || symbol->st_shndx == SHN_ABS ||
        start >= pass->size || symbol->st_size > pass->size - start ||
        !is_near_answer(pass, start, symbol->st_size))
        return;
    size_t first = mark_edge(pass, start), end = mark_edge(pass, start + symbol->st_size);
    /* Assembly routines may state no size, and are then known by where their CFI begins. */
    while (!symbol->st_size && end < pass->count && pass->answers[end].start == start)
        end++;
    char *name = first < end ? symtab_name(pass->table, symbol) : NULL;
    /* AArch64's $x and $d only say where code and data begin. */
    for (; name && first < end && !(type == STT_NOTYPE && *name == '$'); first++)
        offer(&pass->answers[first], start, name, symbol->st_info == ELF64_ST_INFO(STB_WEAK, STT_GNU_IFUNC));
    free(name);
}

static void run_pass(const struct symbol_tables *tables, struct pass pass) {
    for (size_t i = 0; i < COUNT_OF(tables->tables); i++) {
        pass.table = &tables->tables[i];
        symtab_each(pass.table, offer_symbol, &pass);
    }
    for (struct symbol_answer *at = pass.answers + 1; at < pass.answers + pass.count; at++)
        at->low = at->low > at[-1].low ? at->low : at[-1].low;
    for (struct symbol_answer *at = pass.answers + pass.count - 1; at > pass.answers; at--)
        at[-1].high = at[-1].high < at->high ? at[-1].high : at->high;
}

static void name_if_stub(const struct symbol_tables *tables, struct pass pass, struct symbol_answer *answer) {
    const uint64_t lowest = pass.lowest_address;
    struct plt_stub stub;
    if (answer->name || !plt_find(&tables->own, lowest + answer->address, &stub))
        return;
    struct symbol_answer target = {.address = stub.resolver - lowest, .name = stub.target};
    pass.answers = &target;
    pass.count = 1;
    pass.granules = NULL;
    if (stub.resolver)
        run_pass(tables, pass);
    *answer = (struct symbol_answer){answer->address,   stub.start - lowest, stub.start - lowest,
                                     stub.end - lowest, target.name,         .is_stub = target.name != NULL};
}

static void find_answers(struct module_symbols *known, const struct module *module, const char *path,
                         uint32_t first) {
    struct granules granules = {0};
    const struct pass pass = {NULL,
                              module->low - module->bias,
                              module->high - module->low,
                              known->answers.items + first,
                              known->answers.count - first,
                              &granules};
    for (const struct symbol_answer *answer = pass.answers; answer < pass.answers + pass.count; answer++)
        for (uint64_t at = answer->start >> GRANULE_BITS, left = GRANULES;
             left && at <= answer->high >> GRANULE_BITS; at++, left--)
            granules.bits[at % GRANULES / 64] |= UINT64_C(1) << at % 64;
    struct symbol_tables tables;
    symbol_tables_open(&tables, module, path, &known->memory);
    /* With no descriptor left, some of the files may have been missed. */
    const int probe = open("/", O_PATH | O_CLOEXEC);
    known->lacked_descriptors = probe < 0 && (errno == EMFILE || errno == ENFILE);
    if (probe >= 0)
        close(probe);
    run_pass(&tables, pass);
    for (size_t i = 0; i < pass.count; i++)
        name_if_stub(&tables, pass, &pass.answers[i]);
    symbol_tables_close(&tables);
    known->passes++;
}

/* Besides each address, the map has the start of its CFI, with this bit. */
#define BY_FUNCTION (UINT64_C(1) << 63)

/* Maps the address to an earlier answer, or else to a new one, which the next pass fills. */
static bool ask(struct module_symbols *known, uint32_t earlier_count, uint64_t address, uint64_t function,
                uint64_t size) {
    uint32_t row;
    if (idmap_get(&known->by_address, function | BY_FUNCTION, &row) && row < earlier_count &&
        address >= known->answers.items[row].low && address < known->answers.items[row].high)
        return idmap_put(&known->by_address, address, row);
    row = known->answers.count;
    return ARRAY_PUSH(&known->answers, (struct symbol_answer){address, function, .high = function + size}) &&
           idmap_put(&known->by_address, function | BY_FUNCTION, row) &&
           idmap_put(&known->by_address, address, row);
}

bool symbols_name_in_module(struct module_symbols *known, const struct module *module, const char *path,
                            struct symbol_query *queries, size_t count) {
    if (known->lacked_descriptors)
        symbols_clear(known);
    const uintptr_t eh_frame_hdr = module_is_readable(module) ? module->eh_frame_hdr : 0;
    const uint32_t earlier_count = known->answers.count;
    uint32_t row;
    bool fits = true;
    for (size_t i = 0; i < count && fits; i++) {
        const uint64_t address = queries[i].address;
        struct fde fde;
        if (idmap_get(&known->by_address, address, &row))
            continue;
        const bool has_cfi =
            eh_frame_find(eh_frame_hdr, module->low + address, &fde) && fde.function >= module->low;
        fits = ask(known, earlier_count, address, has_cfi ? fde.function - module->low : address,
                   has_cfi ? fde.size : 1);
    }
    if (known->answers.count > earlier_count)
        find_answers(known, module, path, earlier_count);
    for (size_t i = 0; i < count && idmap_get(&known->by_address, queries[i].address, &row); i++) {
        const struct symbol_answer *answer = &known->answers.items[row];
        queries[i].name = answer->name;
        queries[i].start = answer->start;
        queries[i].is_stub = answer->is_stub;
    }
    return fits;
}

void symbols_clear(struct module_symbols *known) {
    for (uint32_t i = 0; i < known->answers.count; i++)
        free(known->answers.items[i].name);
    free(known->answers.items);
    free(known->memory.minidebug.data);
    idmap_clear(&known->by_address);
    *known = (struct module_symbols){0};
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
    const size_t size = strcspn(search->prefix, "$");
    if (name && strncmp(name, search->prefix, size) == 0 && !(search->prefix[size] && name[size]) &&
        !strchr(name, '.') && symbol->st_value) {
        search->value = symbol->st_value;
        search->size = symbol->st_size;
    }
    free(name);
}

static struct code_range find_symbol(const struct module *module, const char *path,
                                     struct symbol_search search) {
    struct symbol_tables tables;
    struct table_memory memory = {0};
    symbol_tables_open(&tables, module, path, &memory);
    for (size_t i = 0; i < COUNT_OF(tables.tables) && !search.value; i++) {
        search.table = &tables.tables[i];
        symtab_each(search.table, match_symbol, &search);
    }
    symbol_tables_close(&tables);
    free(memory.minidebug.data);
    return search.value ? (struct code_range){module->bias + search.value, search.size}
                        : (struct code_range){0};
}

uintptr_t symbols_find_variable(const struct module *module, const char *path, const char *name,
                                size_t size) {
    return find_symbol(module, path, (struct symbol_search){.prefix = name, .type = STT_OBJECT, .size = size})
        .start;
}

uintptr_t symbols_find_function(const struct module *module, const char *path, const char *prefix) {
    return symbols_find_code(module, path, prefix).start;
}

struct code_range symbols_find_code(const struct module *module, const char *path, const char *prefix) {
    return find_symbol(module, path, (struct symbol_search){.prefix = prefix, .type = STT_FUNC});
}

#include "cli/naming/dwarf_lines.h"

#include "base/text.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#define EACH_FUNCTION(X)                                                                                     \
    X(begin)                                                                                                 \
    X(setalt)                                                                                                \
    X(get_units)                                                                                             \
    X(child)                                                                                                 \
    X(siblingof) X(tag) X(ranges) X(attr_integrate) X(formstring) X(formudata) X(getsrc_die) X(lineno)

static struct {
#define DECLARE(name) __typeof__(dwarf_##name) *name; // NOLINT(bugprone-macro-parentheses)
    EACH_FUNCTION(DECLARE)
} dw;

bool dwarf_lines_load(struct error *error) {
    void *library = dlopen("libdw.so.1", RTLD_NOW);
    bool whole = library != NULL;
#define FIND(name) whole = whole && (dw.name = (__typeof__(dw.name))dlsym(library, "dwarf_" #name));
    EACH_FUNCTION(FIND)
    return whole ||
           fail(error, "Native lines need libdw (Debian's libdw1, Fedora's elfutils-libs): %s", dlerror());
}

enum { MAX_NESTING = 512 };

struct level {
    const char *symbol;
    uint32_t line;
};
typedef ARRAY(struct level) level_list;

struct lookup {
    const struct native_address *places;
    level_list *levels; /* for each place, outermost first */
    size_t count;
    Dwarf_Die *unit;
    /* The end of the unit's functions that the linker dropped, which are said to begin at 0 or 1. */
    uint64_t dropped_end;
    bool out_of_memory;
};

typedef void visitor(struct lookup *lookup, Dwarf_Die *entry, size_t place);

static size_t first_at_or_after(const struct lookup *lookup, uint64_t address) {
    size_t low = 0;
    for (size_t high = lookup->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (lookup->places[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns whether the entry's code contains any of the addresses. */
static bool visit_places(struct lookup *lookup, Dwarf_Die *entry, visitor *visit) {
    bool any = false;
    Dwarf_Addr base, low, high;
    for (ptrdiff_t next = 0; (next = dw.ranges(entry, next, &base, &low, &high)) > 0;) {
        if (low <= 1 && high > lookup->dropped_end)
            lookup->dropped_end = high;
        for (size_t i = first_at_or_after(lookup, low);
             low > 1 && i < lookup->count && lookup->places[i].address < high; i++) {
            any = true;
            visit(lookup, entry, i);
        }
    }
    return any;
}

static const char *text_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    const char *text = dw.formstring(dw.attr_integrate(entry, name, &attribute));
    return text ? text : "";
}

/* A C function's linkage name can be an internal alias. */
static const char *symbol_of(Dwarf_Die *entry) {
    const char *linkage = text_of(entry, DW_AT_linkage_name), *name = text_of(entry, DW_AT_name);
    linkage = *linkage ? linkage : text_of(entry, DW_AT_MIPS_linkage_name);
    return starts_with(linkage, "_Z") || starts_with(linkage, "_R") ? linkage : *name ? name : "[inlined]";
}

static void enter_function(struct lookup *lookup, Dwarf_Die *entry, size_t place) {
    (void)entry;
    Dwarf_Line *row = dw.getsrc_die(lookup->unit, lookup->places[place].address);
    int line = 0;
    if (row)
        dw.lineno(row, &line);
    lookup->levels[place].count = 0;
    lookup->out_of_memory |= !ARRAY_PUSH(&lookup->levels[place], (struct level){"", (uint32_t)line});
}

/* The line table describes the innermost function. Each caller gets the line of its call. */
static void enter_inlined(struct lookup *lookup, Dwarf_Die *entry, size_t place) {
    level_list *levels = &lookup->levels[place];
    if (!levels->count)
        return;
    Dwarf_Attribute attribute;
    Dwarf_Word call_line = 0;
    dw.formudata(dw.attr_integrate(entry, DW_AT_call_line, &attribute), &call_line);
    const struct level inner = {symbol_of(entry), levels->items[levels->count - 1].line};
    levels->items[levels->count - 1].line = (uint32_t)call_line;
    lookup->out_of_memory |= !ARRAY_PUSH(levels, inner);
}

/* The line table still has the dropped functions' rows, mixed with those of what really lies there. */
static void mark_line_unreliable(struct lookup *lookup, Dwarf_Die *entry, size_t place) {
    (void)entry;
    level_list *levels = &lookup->levels[place];
    if (levels->count && lookup->places[place].address < lookup->dropped_end)
        levels->items[levels->count - 1].line = 0;
}

/* A lambda's code can be described inside any function, also one that was not sampled. */
static void walk(struct lookup *lookup, Dwarf_Die *parent, bool was_sampled, unsigned depth) {
    Dwarf_Die entry;
    for (int end = depth == MAX_NESTING || dw.child(parent, &entry); !end;
         end = dw.siblingof(&entry, &entry)) {
        const int tag = dw.tag(&entry);
        if (tag == DW_TAG_subprogram)
            walk(lookup, &entry, visit_places(lookup, &entry, enter_function), depth + 1);
        else if (tag != DW_TAG_inlined_subroutine ||
                 (was_sampled && visit_places(lookup, &entry, enter_inlined)))
            walk(lookup, &entry, was_sampled, depth + 1);
    }
}

/* The index of addresses is not used, since clang writes none. Assembly has lines but may have no functions.
 */
static void search_units(struct lookup *lookup, Dwarf *dwarf) {
    Dwarf_Die unit, split;
    uint8_t type;
    lookup->unit = &unit;
    for (Dwarf_CU *at = NULL; dw.get_units(dwarf, at, &at, NULL, &type, &unit, &split) == 0;) {
        lookup->dropped_end = 0;
        if (!visit_places(lookup, &unit, enter_function))
            continue;
        walk(lookup, type == DW_UT_skeleton && split.addr ? &split : &unit, false, 0);
        visit_places(lookup, &unit, mark_line_unreliable);
    }
    lookup->unit = NULL;
}

bool dwarf_lines_write(int file, int supplement, const struct native_address *places, size_t count,
                       FILE *out) {
    Dwarf *dwarf = dw.begin(file, DWARF_C_READ);
    if (!dwarf)
        return false;
    if (supplement >= 0)
        dw.setalt(dwarf, dw.begin(supplement, DWARF_C_READ));
    struct lookup lookup = {.places = places, .levels = calloc(count, sizeof *lookup.levels), .count = count};
    if (!lookup.levels)
        return false;
    search_units(&lookup, dwarf);
    for (size_t i = 0; i < count; i++)
        for (uint32_t depth = 0; depth < lookup.levels[i].count; depth++)
            fprintf(out, "%zu %u %s%c", i, lookup.levels[i].items[depth].line,
                    lookup.levels[i].items[depth].symbol, '\0');
    free(lookup.levels);
    return !lookup.out_of_memory;
}

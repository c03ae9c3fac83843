/* The kernel's functions. The kernel takes a tenth of a second to list them, so the list is kept. Not
 * signal-safe. */
#pragma once
#include "base/array.h"
#include "base/bytes.h"

struct kernel_symbol {
    uint64_t start;
    size_t name; /* where it begins in `names` */
};

/* Zero-initialised is empty. */
struct kernel_symbols {
    ARRAY(struct kernel_symbol) list;
    struct bytes names;
};

/* Stays empty if the file is missing, or hides the addresses. */
void kernel_symbols_load(struct kernel_symbols *symbols, const char *kallsyms_path);

/* Like kernel_symbols_load, from a descriptor, which it closes. */
void kernel_symbols_read(struct kernel_symbols *symbols, int fd);

/* Borrowed, or NULL. */
const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address);

void kernel_symbols_clear(struct kernel_symbols *symbols);

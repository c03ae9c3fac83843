/* Gathers the symbol tables of one module for a pass over them. Needs the peek guard. Not signal-safe. */
#pragma once
#include "base/bytes.h"
#include "native/binary.h"
#include "native/elf_file.h"
#include "native/symtab.h"

/* Keeps the results that are slow to compute, for the next pass. Zero it at first, and free minidebug.data in
 * the end. */
struct table_memory {
    struct checksums checksums;
    struct bytes minidebug;
    bool sought_minidebug;
};

/* It points into itself, so it must not be moved after opening. */
struct symbol_tables {
    struct elf_file own, other;
    struct symtab tables[2];
};

/* Opens the fullest table available: the file's .symtab, a debug file's, or MiniDebugInfo together with the
 * exported symbols. The exported symbols are read from memory if the file cannot be reached. */
void symbol_tables_open(struct symbol_tables *tables, const struct module *module, const char *path,
                        struct table_memory *memory);
void symbol_tables_close(struct symbol_tables *tables);

/* Whether the module's addresses still hold what was loaded from its file. */
bool module_is_readable(const struct module *module);

/* It borrows the path. */
struct binary module_binary(const struct module *module, const char *path);

/* MiniDebugInfo: an ELF file with the symbols that .dynsym lacks, compressed into .gnu_debugdata. */
enum { MINIDEBUG_MAX_BYTES = 64 << 20 };

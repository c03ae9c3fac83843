/* A symbol table, in a file or in memory. It is streamed, never kept. Not signal-safe. */
#pragma once
#include "native/elf_file.h"
#include "native/modules.h"

/* One that was not found has a count of 0. */
struct symtab {
    const struct elf_file *file; /* NULL when the positions below are addresses in this process */
    uint64_t symbols, count;
    uint64_t strings, strings_size;
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM. It borrows the file. */
struct symtab symtab_in_file(const struct elf_file *file, uint32_t type);

/* What a loaded module exports. This and its uses need the peek guard. */
struct symtab symtab_in_memory(const struct module *module);

/* Visits every defined symbol. */
void symtab_each(const struct symtab *table, void (*visit)(const Elf64_Sym *symbol, void *context),
                 void *context);

/* Each is without its version, for the caller to free, or NULL. */
char *symtab_name(const struct symtab *table, const Elf64_Sym *symbol);
char *symtab_name_at(const struct elf_file *file, uint32_t type, uint64_t index);

/* The symbol table of a module. It is streamed, never kept, and never taken from a file that differs from
 * what was loaded. Needs the peek guard. Not signal-safe. */
#pragma once
#include "native/modules.h"

#include <elf.h>

struct symtab {
    int fd; /* -1 when the positions below are addresses in this process */
    uint64_t symbols, count;
    uint64_t strings, strings_size;
};

/* Takes the richest there is: the file's .symtab, a debug file found by build id, or the exported symbols.
 * Those are read from memory when the file has been deleted or replaced. False if there is none. */
bool symtab_open(struct symtab *table, const struct module *module, const char *path);
void symtab_close(struct symtab *table);

/* Visits every defined symbol. */
void symtab_each(const struct symtab *table, void (*visit)(const Elf64_Sym *symbol, void *context),
                 void *context);

/* For the caller to free, or NULL. */
char *symtab_name(const struct symtab *table, const Elf64_Sym *symbol);

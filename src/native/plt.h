/* The stubs through which a module calls others. No symbol covers them, so the code says which slot each
 * jumps through, and the slot's relocation says where to. Reads x86-64 and AArch64 files on either CPU. */
#pragma once
#include "native/elf_file.h"

/* Addresses are the file's. */
struct plt_stub {
    uint64_t start, end;
    char *target;      /* for the caller to free, or NULL */
    uint64_t resolver; /* or else the indirect function in the same file that chooses the target */
};

/* False outside the PLT. Code there that is no stub has neither target nor resolver. */
bool plt_find(const struct elf_file *file, uint64_t address, struct plt_stub *stub);

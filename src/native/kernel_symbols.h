/* The kernel's functions. The kernel takes a tenth of a second to list them, so the list is kept. Not
 * signal-safe. */
#pragma once
#include "base/array.h"
#include "base/bytes.h"

enum { KERNEL_BLOCK_BYTES = 8 << 10 };

/* Zero-initialised is empty. The list would take 5 MB, so it is kept in compressed blocks. */
struct kernel_symbols {
    ARRAY(struct kernel_block) blocks;
    struct bytes packed;
    uint8_t plain[KERNEL_BLOCK_BYTES]; /* the block that was last used */
    size_t plain_size;
    uint32_t plain_block; /* plus one */
};

/* Stays empty if the file is missing, or hides the addresses. */
void kernel_symbols_load(struct kernel_symbols *symbols, const char *kallsyms_path);

/* Like kernel_symbols_load, from a descriptor, which it closes. */
void kernel_symbols_read(struct kernel_symbols *symbols, int fd);

/* Borrowed until the next call, or NULL. */
const char *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address);

void kernel_symbols_clear(struct kernel_symbols *symbols);

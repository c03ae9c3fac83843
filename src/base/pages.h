/* Gives memory back without stopping the program. */
#pragma once
#include <stdint.h>
#include <sys/mman.h>

/* Call before freeing a block that may be large. One munmap would hold up the program's own mmap until every
 * page is gone. What the block held is lost. */
static inline void pages_discard(void *block, size_t size) {
    const uintptr_t piece = 1 << 20, end = (uintptr_t)block + size;
    for (uintptr_t at = ((uintptr_t)block + piece - 1) / piece * piece; at + piece <= end; at += piece)
        madvise((void *)at, piece, MADV_DONTNEED);
}

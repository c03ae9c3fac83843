/* Copies of the generated code that another process has run. They are needed because its last samples are
 * walked after it has ended. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Zero-initialised is empty. */
struct code_cache {
    struct code_page *pages;
    uint64_t round;
};

/* False if the code is not in the cache, and the process has ended or is closed to us. */
bool code_cache_read(struct code_cache *cache, pid_t pid, uintptr_t address, void *to, size_t size);

/* Each page is read anew when it is next needed, if it can be. */
static inline void code_cache_expire(struct code_cache *cache) {
    cache->round++;
}

void code_cache_clear(struct code_cache *cache);

#include "outside/code_cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

enum { PAGE_BYTES = 4096, PAGES = 127 };

struct code_page {
    uintptr_t address; /* 0 in a free slot */
    uint64_t round;
    uint8_t bytes[PAGE_BYTES];
};

static const struct code_page *page_at(struct code_cache *cache, pid_t pid, uintptr_t address) {
    struct code_page *page = &cache->pages[address / PAGE_BYTES % PAGES];
    if ((page->address != address || page->round != cache->round) &&
        process_vm_readv(pid, &(struct iovec){page->bytes, PAGE_BYTES}, 1,
                         &(struct iovec){(void *)address, PAGE_BYTES}, 1, 0) == PAGE_BYTES) {
        page->address = address;
        page->round = cache->round;
    }
    return address && page->address == address ? page : NULL;
}

bool code_cache_read(struct code_cache *cache, pid_t pid, uintptr_t address, void *to, size_t size) {
    if (!cache->pages && !(cache->pages = calloc(PAGES, sizeof *cache->pages)))
        return false;
    while (size) {
        const size_t offset = address % PAGE_BYTES,
                     part = size < PAGE_BYTES - offset ? size : PAGE_BYTES - offset;
        const struct code_page *page = page_at(cache, pid, address - offset);
        if (!page)
            return false;
        to = mempcpy(to, page->bytes + offset, part);
        address += part;
        size -= part;
    }
    return true;
}

void code_cache_clear(struct code_cache *cache) {
    free(cache->pages);
    cache->pages = NULL;
}

#include "source/memory/resident.h"

#include "base/proc.h"
#include "source/memory/areas.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_OF_FILE (UINT64_C(1) << 61)
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)

/* Larger mappings are skipped: reading a sanitizer's shadow memory would take many seconds. */
#define LARGEST_AREA (UINT64_C(1) << 40)

enum { PAGES_PER_READ = 4096 };

struct reader {
    struct resident *resident;
    int pagemap, memory;
    uintptr_t page;
    uint64_t *entries;
    uint64_t own_bytes, shared_bytes;
    bool failed;
};

static int open_pagemap(pid_t pid, struct error *error) {
    const int fd = open(proc_path(pid, "pagemap").text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail_errno(error, "rss cannot read the process's pagemap, which gVisor lacks, and which only root "
                          "may read if the process is not dumpable");
    return fd;
}

bool resident_check(pid_t pid, struct error *error) {
    const int fd = open_pagemap(pid, error);
    return fd >= 0 && close(fd) == 0;
}

static void add_page(struct reader *reader, uint32_t area, uintptr_t address, bool is_shared) {
    page_run_list *runs = &reader->resident->runs;
    const struct page_run last = runs->count ? runs->items[runs->count - 1] : (struct page_run){0};
    *(is_shared ? &reader->shared_bytes : &reader->own_bytes) += reader->page;
    if (runs->count && last.high == address && last.area == area && last.is_shared == is_shared)
        runs->items[runs->count - 1].high += reader->page;
    else
        reader->failed |=
            !ARRAY_PUSH(runs, (struct page_run){address, address + reader->page, area, is_shared});
}

static void read_area(struct reader *reader, uint32_t index) {
    const struct area *area = &reader->resident->areas.items[index];
    const uint64_t own = area->is_guess ? PAGE_IS_EXCLUSIVE : PAGE_IS_EXCLUSIVE | PAGE_IS_OF_FILE;
    const uintptr_t end = area->high - area->low > LARGEST_AREA ? 0 : area->high / reader->page;
    for (uintptr_t first = area->low / reader->page; first < end; first += PAGES_PER_READ) {
        const size_t wanted = end - first < PAGES_PER_READ ? end - first : PAGES_PER_READ;
        const ssize_t size = pread(reader->pagemap, reader->entries, wanted * sizeof(uint64_t),
                                   (off_t)(first * sizeof(uint64_t)));
        for (ssize_t i = 0; i < size / (ssize_t)sizeof(uint64_t); i++)
            if (reader->entries[i] & PAGE_IS_PRESENT)
                add_page(reader, index, (first + (uintptr_t)i) * reader->page, !(reader->entries[i] & own));
    }
}

/* A page that was only read maps the kernel's zero page, and does not count. In pagemap it looks like a page
 * that is shared with a forked parent or child, which does count. The kernel's total shows which of the two
 * most such pages are. */
static void drop_pages_of_zeros(const struct reader *reader, pid_t pid) {
    char *sizes = read_whole_file(proc_path(pid, "statm").text, NULL);
    const char *second = sizes ? strchr(sizes, ' ') : NULL;
    const bool count =
        !second || strtoull(second, NULL, 10) * reader->page >= reader->own_bytes + reader->shared_bytes / 2;
    free(sizes);
    page_run_list *runs = &reader->resident->runs;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < runs->count; i++)
        if (count || !runs->items[i].is_shared)
            runs->items[kept++] = runs->items[i];
    runs->count = kept;
}

/* glibc gives a large block a mapping of its own, which begins with its size and a flag. Only a resident page
 * is read, so that the reading changes nothing. */
static void find_large_blocks(const struct reader *reader) {
    enum { IS_MAPPED = 2 };
    const struct resident *resident = reader->resident;
    for (const struct page_run *run = resident->runs.items; run < resident->runs.items + resident->runs.count;
         run++) {
        struct area *area = &resident->areas.items[run->area];
        uint64_t header[2] = {0};
        if (!area->is_guess || area->kind != MEMORY_MMAP || run->low != area->low)
            continue;
        if (reader->memory < 0)
            peek_copy(header, run->low, sizeof header);
        else if (pread(reader->memory, header, sizeof header, (off_t)run->low) < 0)
            continue;
        if (!header[0] && header[1] % reader->page == IS_MAPPED && header[1] > reader->page &&
            header[1] - IS_MAPPED <= area->high - area->low)
            area->kind = MEMORY_MALLOC;
    }
}

bool resident_read(struct resident *resident, pid_t pid, const struct hotspot *vm, struct error *error) {
    *resident = (struct resident){0};
    struct reader reader = {resident, open_pagemap(pid, error), .memory = -1, getauxval(AT_PAGESZ)};
    if (reader.pagemap < 0)
        return false;
    reader.entries = malloc(PAGES_PER_READ * sizeof *reader.entries);
    const bool listed = reader.entries && areas_read(resident, pid, vm);
    if (!listed)
        fail_errno(error, "rss cannot read the process's mappings");
    for (uint32_t i = 0; listed && i < resident->areas.count; i++)
        read_area(&reader, i);
    free(reader.entries);
    close(reader.pagemap);
    if (!listed || reader.failed)
        return listed && fail_memory(error);
    drop_pages_of_zeros(&reader, pid);
    if (!resident->runs.count)
        return fail_with(error, ESRCH, "rss finds no memory, since the process's first thread has ended");
    if (pid == PROC_SELF || (reader.memory = open(proc_path(pid, "mem").text, O_RDONLY | O_CLOEXEC)) >= 0)
        find_large_blocks(&reader);
    if (reader.memory >= 0)
        close(reader.memory);
    return true;
}

void resident_clear(struct resident *resident) {
    free(resident->areas.items);
    free(resident->runs.items);
    free(resident->names.data);
    *resident = (struct resident){0};
}

static int compare_with_area(const void *address, const void *element) {
    const struct area *area = element;
    return (*(const uintptr_t *)address >= area->high) - (*(const uintptr_t *)address < area->low);
}

struct area *resident_area_at(const struct resident *resident, uintptr_t address) {
    return resident->areas.count ? bsearch(&address, resident->areas.items, resident->areas.count,
                                           sizeof(struct area), compare_with_area)
                                 : NULL;
}

#include "source/memory/areas.h"

#include "base/hash_table.h"
#include "base/proc.h"
#include "base/text.h"
#include "jvm/memory_ranges.h"

#include <errno.h>
#include <stdlib.h>

/* glibc gives each further arena heaps of this size and alignment, and makes them accessible from the bottom
 * up. */
enum { ARENA_HEAP_BYTES = 64 << 20, LARGEST_GUARD = 256 << 10 };

struct jvm_range {
    uintptr_t low, high;
    enum jvm_use use;
};

struct lister {
    struct resident *resident;
    ARRAY(struct jvm_range) ranges;
    struct idmap seen; /* the ranges, by their starts */
    uint32_t next_range;
    bool failed;
};

static void add_range(uintptr_t low, uintptr_t high, enum jvm_use use, void *context) {
    struct lister *lister = context;
    if (!idmap_get(&lister->seen, low, &(uint32_t){0}))
        lister->failed |= !idmap_put(&lister->seen, low, 0) ||
                          !ARRAY_PUSH(&lister->ranges, (struct jvm_range){low, high, use});
}

static int by_start(const void *left, const void *right) {
    const struct jvm_range *a = left, *b = right;
    return (a->low > b->low) - (a->low < b->low);
}

static void add_area(struct lister *lister, struct area area) {
    lister->failed |= area.low < area.high && !ARRAY_PUSH(&lister->resident->areas, area);
}

/* The JVM's own bounds take priority over a guess. Its heap may begin with a mapped part of a file. */
static void add_mapping(struct lister *lister, struct area rest) {
    static const enum memory_kind kinds[] = {[JVM_HEAP] = MEMORY_JAVA_HEAP,
                                             [JVM_CODE] = MEMORY_CODE_CACHE,
                                             [JVM_STACK] = MEMORY_STACKS,
                                             [JVM_METASPACE] = MEMORY_METASPACE};
    const struct jvm_range *ranges = lister->ranges.items;
    while (lister->next_range < lister->ranges.count && ranges[lister->next_range].high <= rest.low)
        lister->next_range++;
    for (uint32_t i = lister->next_range; i < lister->ranges.count && ranges[i].low < rest.high; i++) {
        const struct jvm_range range = ranges[i];
        if (range.high <= rest.low || (rest.kind == MEMORY_FILES && range.use != JVM_HEAP))
            continue;
        if (range.use == JVM_IN_METASPACE) {
            rest.kind = MEMORY_METASPACE;
            continue;
        }
        const uintptr_t low = range.low > rest.low ? range.low : rest.low,
                        high = range.high < rest.high ? range.high : rest.high;
        add_area(lister, (struct area){rest.low, low, rest.kind, rest.is_guess, rest.name});
        add_area(lister, (struct area){low, high, .kind = kinds[range.use]});
        rest =
            (struct area){high, rest.high, rest.is_guess ? MEMORY_MMAP : rest.kind, rest.is_guess, rest.name};
    }
    add_area(lister, rest);
}

/* A thread's stack lies just above its guard page, and a file's .bss follows its data. */
static enum memory_kind guess_kind(const struct mapping *mapping, const struct mapping *below) {
    const bool touches = below->high == mapping->low;
    if (touches && !below->is_accessible && !below->inode && below->high - below->low <= LARGEST_GUARD)
        return MEMORY_STACKS;
    if (mapping->low % ARENA_HEAP_BYTES == 0 && mapping->low > UINT32_MAX)
        return MEMORY_MALLOC;
    return touches && below->inode && below->is_writable && below->offset ? MEMORY_OTHER : MEMORY_MMAP;
}

static struct area describe(const struct mapping *mapping, const struct mapping *below, struct bytes *names) {
    const char *path = mapping->path;
    struct area area = {mapping->low, mapping->high, .kind = MEMORY_OTHER};
    if (!*path || starts_with(path, "[anon:")) {
        area.kind = guess_kind(mapping, below);
        area.is_guess = true;
    } else if (strcmp(path, "[heap]") == 0) {
        area.kind = MEMORY_MALLOC;
    } else if (strcmp(path, "[stack]") == 0) {
        area.kind = MEMORY_STACKS;
    } else if (starts_with(path, "/memfd:java_heap")) {
        area.kind = MEMORY_JAVA_HEAP;
    } else if (starts_with(path, "/dev/zero") || starts_with(path, "[anon_shmem:") ||
               starts_with(path, "/SYSV") || starts_with(path, "/anon_hugepage")) {
        area.kind = MEMORY_MMAP;
    } else if (*path == '/') {
        area.kind = MEMORY_FILES;
        area.name = (uint32_t)names->size;
        const char *name = file_name_of(path);
        bytes_add(names, name, mapping_path_size(name));
        bytes_add(names, "", 1);
    }
    return area;
}

bool areas_read(struct resident *resident, pid_t pid, const struct hotspot *vm) {
    struct lister lister = {.resident = resident};
    hotspot_visit_memory(vm, add_range, &lister);
    if (lister.ranges.count)
        qsort(lister.ranges.items, lister.ranges.count, sizeof *lister.ranges.items, by_start);
    bytes_add(&resident->names, "", 1);
    struct maps maps;
    const bool opened = maps_open(&maps, pid);
    const int cause = opened ? ENOMEM : errno;
    for (struct mapping mapping, below = {0}; maps_next(&maps, &mapping); below = mapping)
        if (mapping.is_accessible && mapping.low >= below.high && mapping.high <= INTPTR_MAX)
            add_mapping(&lister, describe(&mapping, &below, &resident->names));
    lister.failed |= maps.lines.buffer.out_of_memory;
    maps_close(&maps);
    free(lister.ranges.items);
    idmap_clear(&lister.seen);
    errno = cause;
    return opened && !lister.failed && !resident->names.out_of_memory;
}

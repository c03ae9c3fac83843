#include "source/memory/regions.h"

#include "base/hook_lock.h"

#include <stdlib.h>

/* The kernel's own default limit. Further mappings have no stack. */
enum { MOST_REGIONS = 1 << 16 };

/* An allocator may call mmap under its own lock, so nothing here calls malloc under ours. */
static struct hook_lock lock;
static region_list table;

void regions_open(void) {
    lock = (struct hook_lock)HOOK_LOCK_INITIALIZER;
    table = (region_list){pages_reserve(MOST_REGIONS * sizeof *table.items), .capacity = MOST_REGIONS};
}

void regions_close(void) {
    if (!hook_lock_take(&lock))
        return;
    pages_release(table.items, MOST_REGIONS * sizeof *table.items);
    table = (region_list){0};
    hook_lock_release(&lock);
}

uint32_t regions_find(const region_list *regions, uintptr_t address) {
    uint32_t first = 0;
    for (uint32_t end = regions->count; first < end;) {
        const uint32_t middle = first + (end - first) / 2;
        if (regions->items[middle].high <= address)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static void replace(struct region region) {
    const uint32_t first = regions_find(&table, region.low), count = table.count;
    uint32_t end = first, added = 0;
    while (end < count && table.items[end].low < region.high)
        end++;
    struct region parts[3];
    if (first < end && table.items[first].low < region.low)
        parts[added++] = (struct region){table.items[first].low, region.low, table.items[first].sample};
    if (region.sample)
        parts[added++] = region;
    if (first < end && table.items[end - 1].high > region.high)
        parts[added++] = (struct region){region.high, table.items[end - 1].high, table.items[end - 1].sample};
    if (count - (end - first) + added > MOST_REGIONS)
        added = MOST_REGIONS - (count - (end - first));
    if (!table.items)
        return;
    memmove(table.items + first + added, table.items + end, (count - end) * sizeof *parts);
    memcpy(table.items + first, parts, added * sizeof *parts);
    table.count = count - (end - first) + added;
}

void regions_set(struct region region) {
    if (region.low >= region.high || !hook_lock_take(&lock))
        return;
    replace(region);
    hook_lock_release(&lock);
}

/* Gives the number of regions, and copies them if they fit. */
static uint32_t copy_if_room(region_list *copy) {
    if (!hook_lock_take(&lock))
        return 0;
    const uint32_t count = table.count;
    if (count && count <= copy->capacity)
        memcpy(copy->items, table.items, count * sizeof *table.items);
    hook_lock_release(&lock);
    return count;
}

bool regions_copy(region_list *copy) {
    uint32_t count;
    while ((count = copy_if_room(copy)) > copy->capacity)
        while (copy->capacity < count)
            if (!array_make_room(&copy->items, copy->capacity, &copy->capacity, sizeof *copy->items))
                return false;
    copy->count = count;
    return true;
}

/* The copier allocates only for a sample that it has not seen. */
void regions_carry_over(struct entry_copier *copier) {
    region_list so_far = {0};
    regions_copy(&so_far);
    for (uint32_t i = 0; i < so_far.count; i++)
        copy_sample(copier, so_far.items[i].sample);
    ARRAY_FREE(&so_far);
    if (!hook_lock_take(&lock))
        return;
    for (uint32_t i = 0; i < table.count; i++)
        table.items[i].sample = copy_sample(copier, table.items[i].sample);
    hook_lock_release(&lock);
}

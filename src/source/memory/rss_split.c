#include "source/memory/rss_split.h"

#include "base/clock.h"
#include "source/memory/blocks.h"
#include "source/memory/regions.h"
#include "source/memory/site.h"
#include "source/memory/tracker.h"

#include <stdlib.h>

/* A block must outlive the reading by this long. Otherwise code that frees everything it allocates would
 * sometimes be blamed. */
#define SHORTEST_LIFE (2 * MILLISECOND)

static const char *const roots[MEMORY_KINDS] = {"[malloc]",        "[mmap]",      "[mapped files]",
                                                "[Java heap]",     "[metaspace]", "[code cache]",
                                                "[thread stacks]", "[other]"};

/* New pages where the allocator has handed out blocks. `before` adds up the earlier ones. */
struct pool_run {
    uintptr_t low, high;
    uint64_t before;
};

/* What the sampled blocks of one entry stand for among those pages. */
struct share {
    uint64_t count, own_bytes;
    double other_bytes; /* the estimate for the blocks that were not sampled */
};

struct splitter {
    const struct resident *resident;
    struct recording *recording;
    uint64_t read_at;
    region_list regions;
    struct extent {
        uintptr_t low, high;
    } * block_extents; /* by area: where its sampled blocks lie */
    ARRAY(struct pool_run) pool;
    uint64_t pool_bytes, held_bytes;
    ARRAY(struct share) shares;
    struct idmap share_places, growth_places; /* by entry, and by row_key */
    double variance;
    holding_list *growth;
    bool failed;
};

/* Pages with one kind and one stack. */
struct piece {
    uintptr_t high;
    enum memory_kind kind;
    uint32_t entry; /* of the call that mapped them, or 0 */
    bool in_pool;
};

static uint64_t row_key(enum memory_kind kind, uint32_t entry, uint32_t name) {
    return (uint64_t)(entry ? entry : name) << 8 | (uint64_t)(entry != 0) << 7 | kind;
}

static void add_row(struct splitter *splitter, uint32_t entry, uint64_t count, uint64_t bytes) {
    const uint32_t site = site_of_entry(splitter->recording, entry);
    splitter->failed |=
        bytes && !ARRAY_PUSH(splitter->growth, (struct holding){site, entry, 0, count, bytes});
}

/* A row counts a sample for each interval, so that it can be split by time. */
static uint64_t samples_for(uint64_t bytes) {
    return bytes / event_types[EVENT_RSS].default_interval + 1;
}

/* Without a stack, a file is shown by its name. */
static void add_bytes(struct splitter *splitter, enum memory_kind kind, uint32_t entry, uint32_t name,
                      uint64_t bytes) {
    uint32_t place = splitter->growth->count;
    if (!bytes)
        return;
    if (idmap_get(&splitter->growth_places, row_key(kind, entry, name), &place)) {
        struct holding *row = &splitter->growth->items[place];
        row->value += bytes;
        row->count = samples_for(row->value);
        return;
    }
    const char *file = name ? (const char *)splitter->resident->names.data + name : NULL;
    const uint32_t rooted = entry_under_note(splitter->recording, entry, roots[kind]);
    add_row(splitter, rooted ? rooted : entry_of_notes(splitter->recording, EVENT_RSS, roots[kind], file),
            samples_for(bytes), bytes);
    splitter->failed =
        splitter->failed || !idmap_put(&splitter->growth_places, row_key(kind, entry, name), place);
}

static void note_extent(const struct block *block, uint64_t held, void *context) {
    (void)held;
    const struct splitter *splitter = context;
    const struct area *area = resident_area_at(splitter->resident, block->address);
    if (!area)
        return;
    struct extent *extent = &splitter->block_extents[area - splitter->resident->areas.items];
    extent->low = !extent->high || block->address < extent->low ? block->address : extent->low;
    extent->high = block->address + block->size > extent->high ? block->address + block->size : extent->high;
}

static uintptr_t lesser(uintptr_t a, uintptr_t b) {
    return a < b ? a : b;
}

/* An mmap call that we saw takes priority over a guess, and so does a sampled block. In an area that also has
 * a stack or metaspace, only the range that the blocks span counts as theirs. */
static struct piece piece_at(const struct splitter *splitter, const struct page_run *run, uintptr_t low) {
    enum { PAGE_BYTES = 4096 };
    const struct area *area = &splitter->resident->areas.items[run->area];
    struct piece piece = {run->high, .kind = area->kind};
    if (!splitter->read_at)
        return piece;
    const uint32_t index = regions_find(&splitter->regions, low);
    const struct region *region = index < splitter->regions.count ? &splitter->regions.items[index] : NULL;
    if (region)
        piece.high = lesser(piece.high, region->low > low ? region->low : region->high);
    if (region && region->low <= low) {
        piece.entry = handle_entry(region->sample);
        piece.kind = area->is_guess && area->kind != MEMORY_METASPACE ? MEMORY_MMAP : area->kind;
        return piece;
    }
    if (!area->is_guess && area->kind != MEMORY_MALLOC)
        return piece;
    const struct extent *extent = &splitter->block_extents[run->area];
    const uintptr_t first = extent->low / PAGE_BYTES * PAGE_BYTES;
    const bool is_shared_with_blocks =
        extent->high && low >= first && (area->kind != MEMORY_METASPACE || low < extent->high);
    const bool has_other_use = area->kind == MEMORY_STACKS || area->kind == MEMORY_METASPACE;
    piece.high =
        lesser(lesser(piece.high, (low / CELL_BYTES + 1) * CELL_BYTES), low < first ? first : UINTPTR_MAX);
    piece.in_pool = (!has_other_use || is_shared_with_blocks) && tracker_saw_block_near(low);
    piece.kind = piece.in_pool ? MEMORY_MALLOC : area->kind;
    return piece;
}

static void add_to_pool(struct splitter *splitter, uintptr_t low, uintptr_t high) {
    splitter->failed |= !ARRAY_PUSH(&splitter->pool, (struct pool_run){low, high, splitter->pool_bytes});
    splitter->pool_bytes += high - low;
}

static uint64_t pool_bytes_below(const struct splitter *splitter, uintptr_t address) {
    uint32_t first = 0;
    for (uint32_t end = splitter->pool.count; first < end;) {
        const uint32_t middle = first + (end - first) / 2;
        if (splitter->pool.items[middle].high <= address)
            first = middle + 1;
        else
            end = middle;
    }
    if (first == splitter->pool.count)
        return splitter->pool_bytes;
    const struct pool_run *run = &splitter->pool.items[first];
    return run->before + (address > run->low ? address - run->low : 0);
}

static void add_block(const struct block *block, uint64_t held, void *context) {
    struct splitter *splitter = context;
    splitter->held_bytes += held + block->slack * (held / block->size);
    const uint64_t own = pool_bytes_below(splitter, block->address + block->size + block->slack) -
                         pool_bytes_below(splitter, block->address);
    if (!own || block->time > splitter->read_at || splitter->failed)
        return;
    uint32_t place = splitter->shares.count;
    if (!idmap_get(&splitter->share_places, handle_entry(block->sample), &place) &&
        (!ARRAY_PUSH(&splitter->shares, (struct share){0}) ||
         !idmap_put(&splitter->share_places, handle_entry(block->sample), place))) {
        splitter->failed = true;
        return;
    }
    const double whole = (double)own * (double)held / (double)block->size;
    struct share *share = &splitter->shares.items[place];
    share->count++;
    share->own_bytes += own;
    share->other_bytes += whole - (double)own;
    splitter->variance += whole * (whole - (double)own);
}

/* The pool's size is known exactly, and its blocks only by samples. What is left over is free memory, unless
 * sampling error can explain it, or it is clearly more than we have seen freed. */
static void share_out_pool(struct splitter *splitter) {
    enum { DEVIATIONS = 3 };
    double unclaimed = (double)splitter->pool_bytes, estimate = 0;
    for (uint32_t i = 0; i < splitter->shares.count; i++) {
        unclaimed -= (double)splitter->shares.items[i].own_bytes;
        estimate += splitter->shares.items[i].other_bytes;
    }
    const double excess = unclaimed - estimate;
    const bool is_all_held =
        estimate > 0 && (excess < 0 || excess * excess < DEVIATIONS * DEVIATIONS * splitter->variance);
    const double scale = !is_all_held ? 1 : unclaimed > 0 ? unclaimed / estimate : 0;
    for (uint32_t i = 0; i < splitter->share_places.entries.count; i++) {
        const struct idmap_entry known = splitter->share_places.entries.items[i];
        const struct share *share = &splitter->shares.items[known.id];
        add_bytes(splitter, MEMORY_MALLOC, (uint32_t)known.key, 0,
                  share->own_bytes + (uint64_t)(scale * share->other_bytes));
    }
    const uint64_t left = is_all_held || excess < 0 ? 0 : (uint64_t)excess,
                   allocated = tracker_bytes_allocated();
    const uint64_t most_freed =
        allocated > splitter->held_bytes ? (allocated - splitter->held_bytes) / 4 * 5 : 0;
    const uint64_t freed = left < most_freed ? left : most_freed;
    add_row(splitter, entry_of_notes(splitter->recording, EVENT_RSS, "[freed but held]", NULL),
            samples_for(freed), freed);
    add_bytes(splitter, MEMORY_MALLOC, 0, 0, left - freed);
}

static void split_new_pages(struct splitter *splitter, const page_run_list *new_pages) {
    for (uint32_t i = 0; i < new_pages->count; i++) {
        const struct page_run *run = &new_pages->items[i];
        for (uintptr_t low = run->low; low < run->high;) {
            const struct piece piece = piece_at(splitter, run, low);
            if (piece.in_pool)
                add_to_pool(splitter, low, piece.high);
            else
                add_bytes(splitter, piece.kind, piece.entry, splitter->resident->areas.items[run->area].name,
                          piece.high - low);
            low = piece.high;
        }
    }
    if (!splitter->pool_bytes)
        return;
    clock_sleep(SHORTEST_LIFE);
    blocks_each(add_block, splitter);
    if (!splitter->failed)
        share_out_pool(splitter);
}

bool rss_split(struct rss_split *split, const struct resident *resident, const page_run_list *new_pages,
               struct recording *recording, uint64_t read_at) {
    *split = (struct rss_split){0};
    struct splitter splitter = {resident, recording, read_at, .growth = &split->growth,
                                .block_extents =
                                    calloc(resident->areas.count + 1UL, sizeof *splitter.block_extents)};
    splitter.failed = !splitter.block_extents || (read_at && !regions_copy(&splitter.regions));
    if (read_at && !splitter.failed)
        blocks_each(note_extent, &splitter);
    for (uint32_t i = 0; !splitter.failed && i < resident->runs.count; i++) {
        for (uintptr_t low = resident->runs.items[i].low; low < resident->runs.items[i].high;) {
            const struct piece piece = piece_at(&splitter, &resident->runs.items[i], low);
            split->sizes[piece.kind] += piece.high - low;
            low = piece.high;
        }
    }
    if (!splitter.failed)
        split_new_pages(&splitter, new_pages);
    free(splitter.block_extents);
    free(splitter.regions.items);
    free(splitter.pool.items);
    free(splitter.shares.items);
    idmap_clear(&splitter.share_places);
    idmap_clear(&splitter.growth_places);
    return !splitter.failed;
}

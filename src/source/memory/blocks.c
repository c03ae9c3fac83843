#include "source/memory/blocks.h"

#include "base/clock.h"
#include "base/hook_lock.h"
#include "sigsafe/random.h"

#include <stdlib.h>

/* A block costs its row and its place in the index, in arrays that may be half empty. */
enum { SHARD_BITS = 6, SHARDS = 1 << SHARD_BITS, BYTES_PER_BLOCK = 256, FEWEST_PER_SHARD = 16 };

/* Of the blocks that were allocated and freed since the last blocks_list, this many in each shard keep their
 * addresses. */
enum { MOST_ENDED = 64 };

typedef ARRAY(struct block) block_list;

static struct shard {
    _Alignas(64) struct hook_lock lock;
    block_list held, ended;
    struct idmap places;   /* in `held`, by address */
    uint64_t least_weight; /* 0 unless it has been thinned */
    uint32_t uncounted;
    uint64_t last_unlisted_end; /* of the blocks that were counted without an address */
} shards[SHARDS];

static uint32_t most_per_shard;
static _Atomic bool was_thinned;

_Atomic uint8_t block_filter[1 << BLOCK_FILTER_BITS];

static struct shard *shard_of(uintptr_t address) {
    return &shards[block_class(address) >> (BLOCK_FILTER_BITS - SHARD_BITS)];
}

/* The counts saturate: one that has reached its maximum stays there. */
static void change_filter(uintptr_t address, int change) {
    _Atomic uint8_t *place = &block_filter[block_class(address)];
    const uint8_t count = atomic_load_explicit(place, memory_order_relaxed);
    if (count != UINT8_MAX)
        atomic_store_explicit(place, (uint8_t)(count + change), memory_order_relaxed);
}

/* Only what is set is written, so that the other pages stay untouched. */
static void clear_filter(void) {
    for (size_t i = 0; i < COUNT_OF(block_filter); i++)
        if (atomic_load_explicit(&block_filter[i], memory_order_relaxed))
            atomic_store_explicit(&block_filter[i], 0, memory_order_relaxed);
}

void blocks_open(uint64_t memory_limit) {
    if (most_per_shard)
        clear_filter();
    const uint64_t most = memory_limit / BYTES_PER_BLOCK / SHARDS;
    most_per_shard = most < FEWEST_PER_SHARD ? FEWEST_PER_SHARD
                     : most < INT32_MAX      ? (uint32_t)most
                                             : INT32_MAX;
    was_thinned = false;
    for (struct shard *shard = shards; shard < shards + SHARDS; shard++)
        *shard = (struct shard){.lock = HOOK_LOCK_INITIALIZER};
}

void blocks_close(void) {
    for (struct shard *shard = shards; shard < shards + SHARDS; shard++) {
        if (!hook_lock_take(&shard->lock))
            continue;
        ARRAY_FREE(&shard->held);
        ARRAY_FREE(&shard->ended);
        idmap_clear(&shard->places);
        hook_lock_release(&shard->lock);
    }
    clear_filter();
    most_per_shard = 0;
}

static bool count_without_address(struct shard *shard, const struct block *block,
                                  struct recorder *recorder_or_null) {
    if (!recorder_or_null || !recorder_repeat(recorder_or_null, block->sample,
                                              (struct timed_amount){.time = block->time, 1, block->weight}))
        return false;
    shard->last_unlisted_end =
        block->freed_at > shard->last_unlisted_end ? block->freed_at : shard->last_unlisted_end;
    return true;
}

/* A time of 0 is now. Without an address, only the order of the allocation and the free matters. */
static void note_end(struct shard *shard, struct block block, uint64_t time,
                     struct recorder *recorder_or_null) {
    block.freed_at = block.time + 1;
    if (block.is_counted
            ? !block.is_listed
            : shard->ended.count >= MOST_ENDED && count_without_address(shard, &block, recorder_or_null))
        return;
    time = time ? time : clock_now();
    block.freed_at = time > block.freed_at ? time : block.freed_at;
    if (!ARRAY_PUSH(&shard->ended, block) && recorder_or_null)
        recorder_lose(recorder_or_null, EVENT_NATIVEMEM, 1);
}

static void remove_at(struct shard *shard, uint32_t place, uint64_t time, struct recorder *recorder_or_null) {
    const struct block block = shard->held.items[place], last = shard->held.items[--shard->held.count];
    shard->held.items[place] = last;
    if (last.address != block.address)
        idmap_put(&shard->places, last.address, place);
    idmap_remove(&shard->places, block.address);
    change_filter(block.address, -1);
    shard->uncounted -= !block.is_counted;
    if (!shard->held.count)
        shard->least_weight = 0;
    note_end(shard, block, time, recorder_or_null);
}

static uint64_t held_weight(const struct shard *shard, const struct block *block) {
    return block->weight > shard->least_weight ? block->weight : shard->least_weight;
}

/* A block stays with a probability of its weight divided by the new least weight, so the sums stay
 * unbiased. */
static void thin(struct shard *shard, struct recorder *recorder) {
    was_thinned = true;
    while (shard->held.count > most_per_shard / 4 * 3 && shard->least_weight < UINT64_MAX / 2) {
        const uint64_t least = shard->least_weight ? 2 * shard->least_weight : 16;
        for (uint32_t i = shard->held.count; i-- > 0;)
            if (!random_thin(held_weight(shard, &shard->held.items[i]), least))
                remove_at(shard, i, 0, recorder);
        shard->least_weight = least;
    }
}

static bool insert(struct shard *shard, struct block block) {
    if (!ARRAY_PUSH(&shard->held, block))
        return false;
    if (!idmap_put(&shard->places, block.address, shard->held.count - 1)) {
        shard->held.count--;
        return false;
    }
    change_filter(block.address, 1);
    shard->uncounted += !block.is_counted;
    return true;
}

bool blocks_add(struct block block, struct recorder *recorder) {
    struct shard *shard = shard_of(block.address);
    if (!hook_lock_take(&shard->lock))
        return false;
    uint32_t place;
    if (blocks_may_have(block.address) &&
        idmap_get(&shard->places, block.address, &place)) /* we missed its free */
        remove_at(shard, place, block.time, recorder);
    if (shard->held.count >= most_per_shard)
        thin(shard, recorder);
    const bool stays = random_thin(block.weight, shard->least_weight) != 0,
               done = !stays || insert(shard, block);
    if (!stays)
        note_end(shard, block, block.time, recorder);
    hook_lock_release(&shard->lock);
    return done;
}

void blocks_end(uintptr_t address, uint64_t before, struct recorder *recorder_or_null) {
    struct shard *shard = shard_of(address);
    if (!hook_lock_take(&shard->lock))
        return;
    uint32_t place;
    if (idmap_get(&shard->places, address, &place) && (!before || shard->held.items[place].time <= before))
        remove_at(shard, place, before, recorder_or_null);
    hook_lock_release(&shard->lock);
}

static void add_event(struct recorder *recorder, struct block_event event) {
    if (!ARRAY_PUSH(&recorder_recording(recorder)->block_events, event))
        recorder_lose(recorder, EVENT_NATIVEMEM, 1);
}

static void list_allocation(struct block *block, struct recorder *recorder) {
    if (block->is_counted)
        return;
    block->is_counted = true;
    block->is_listed = handle_entry(block->sample) != 0;
    if (block->is_listed)
        add_event(recorder, (struct block_event){handle_entry(block->sample), block->address, block->time,
                                                 block->weight});
    else
        recorder_repeat(recorder, block->sample,
                        (struct timed_amount){.time = block->time, 1, block->weight});
}

/* The blocks that have ended come first, since their addresses may be in use again. */
void blocks_list(struct recorder *recorder) {
    uint64_t last_unlisted_end = 0;
    for (struct shard *shard = shards; shard < shards + SHARDS; shard++) {
        if (!hook_lock_take(&shard->lock))
            continue;
        for (uint32_t i = 0; i < shard->ended.count; i++) {
            struct block *block = &shard->ended.items[i];
            list_allocation(block, recorder);
            if (block->is_listed)
                add_event(recorder, (struct block_event){0, block->address, block->freed_at, 0});
        }
        for (uint32_t i = shard->held.count; shard->uncounted && i-- > 0;) {
            shard->uncounted -= !shard->held.items[i].is_counted;
            list_allocation(&shard->held.items[i], recorder);
        }
        last_unlisted_end =
            shard->last_unlisted_end > last_unlisted_end ? shard->last_unlisted_end : last_unlisted_end;
        shard->ended.count = 0;
        shard->last_unlisted_end = 0;
        hook_lock_release(&shard->lock);
    }
    if (last_unlisted_end)
        add_event(recorder, (struct block_event){.time = last_unlisted_end});
}

void blocks_each(void (*visit)(const struct block *block, uint64_t held, void *context), void *context) {
    for (struct shard *shard = shards; shard < shards + SHARDS; shard++) {
        if (!hook_lock_take(&shard->lock))
            continue;
        for (uint32_t i = 0; i < shard->held.count; i++)
            visit(&shard->held.items[i], held_weight(shard, &shard->held.items[i]), context);
        hook_lock_release(&shard->lock);
    }
}

static void carry_over(block_list *blocks, struct entry_copier *copier) {
    for (uint32_t i = 0; i < blocks->count; i++)
        blocks->items[i].sample = copy_sample(copier, blocks->items[i].sample);
}

void blocks_carry_over(struct entry_copier *copier) {
    for (struct shard *shard = shards; shard < shards + SHARDS; shard++) {
        if (!hook_lock_take(&shard->lock))
            continue;
        carry_over(&shard->held, copier);
        carry_over(&shard->ended, copier);
        hook_lock_release(&shard->lock);
    }
}

bool blocks_were_thinned(void) {
    return was_thinned;
}

/* The sampled native blocks that have not been freed. There is one table in the process. Any thread may call,
 * also from inside malloc, but not a signal handler. */
#pragma once
#include "source/copy_entry.h"

struct block {
    uintptr_t address;
    uint64_t size, time;
    uint64_t weight; /* the bytes that it stands for */
    sample_handle sample;
    uint64_t freed_at;
    uint32_t slack;  /* what the allocator has added to the size */
    bool is_counted; /* as an allocation. One that is not yet is counted with its address, if there is room */
    bool is_listed;  /* it has been counted with its address, so its free must follow */
};

/* A counting filter: how many of the table's blocks lie in each class of addresses. Neighbouring addresses
 * share a cache line. */
enum { BLOCK_FILTER_BITS = 18 };
extern _Atomic uint8_t block_filter[1 << BLOCK_FILTER_BITS];

static inline size_t block_class(uintptr_t address) {
    return (address >> 4 ^ address >> (4 + BLOCK_FILTER_BITS)) % (1 << BLOCK_FILTER_BITS);
}

static inline bool blocks_may_have(uintptr_t address) {
    return atomic_load_explicit(&block_filter[block_class(address)], memory_order_relaxed) != 0;
}

/* No other call may overlap these two. Opening forgets what a parent process had in the table. */
void blocks_open(uint64_t memory_limit);
void blocks_close(void);

/* Past the memory limit, the smaller blocks are thinned, and those that stay stand for more. The recorder
 * counts the allocations for whose addresses there is no room; it may be NULL in blocks_end. False if the
 * block could not be looked at. */
bool blocks_add(struct block block, struct recorder *recorder);

/* Ignores a block that was allocated after `before`, since that is a newer block at the same address. If
 * `before` is 0, the block ends now. */
void blocks_end(uintptr_t address, uint64_t before, struct recorder *recorder_or_null);

/* Counts the allocations that are not counted yet, and gives the recording their frees. */
void blocks_list(struct recorder *recorder);

/* `held` is what the block stands for in the table, at least its weight. The visitor must not call the table.
 */
void blocks_each(void (*visit)(const struct block *block, uint64_t held, void *context), void *context);

void blocks_carry_over(struct entry_copier *copier);

bool blocks_were_thinned(void);

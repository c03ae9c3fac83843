/* The slow path of the hooks on malloc and mmap, for the calls that must be recorded. The functions for the
 * hooks may be called on any thread at any time, do nothing outside a run, and keep errno. The caller
 * serialises the rest. */
#pragma once
#include "source/recorder.h"

struct tracking {
    uint64_t interval; /* 0 for every block */
    bool counts;       /* allocations, as the event nativemem */
    bool with_addresses;
    bool follows;   /* blocks until they are freed, in blocks.h */
    bool for_rss;   /* also notes the mappings, in regions.h, and where blocks have been */
    uintptr_t libc; /* its lowest address */
    size_t (*usable_size)(void *block); /* the allocator's, or NULL */
};

/* Needs the peek guard until tracker_close. The functions that return a bool return false if a thread is
 * stuck in a hook. */
void tracker_open(const struct tracking *tracking, struct recorder *recorder);
bool tracker_close(void);

/* Without a recorder, only frees are noticed. */
bool tracker_use(struct recorder *recorder_or_null);

/* Call in a forked child. Returns whether the tracker was open in the parent. */
bool tracker_after_fork(void);

/* Whether a block has been sampled in the same cell of addresses. Then the allocator has handed out memory
 * there. */
enum { CELL_BYTES = 1 << 20 };
bool tracker_saw_block_near(uintptr_t address);

/* Roughly the bytes that all the sampled blocks stand for. Without `for_rss`, concurrent additions may be
 * lost. */
uint64_t tracker_bytes_allocated(void);

/* For the hooks */

/* The bytes that a thread may allocate before its next sample. */
uint64_t tracker_draw_gap(void);

void tracker_on_block(uintptr_t address, size_t size, enum marker leaf, uintptr_t caller);

/* `before` is as for blocks_end. */
void tracker_on_free(uintptr_t address, uint64_t before);

void tracker_on_map(uintptr_t address, size_t size, uintptr_t caller);
void tracker_on_unmap(uintptr_t address, size_t size);

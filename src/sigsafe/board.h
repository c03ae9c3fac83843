/* What the application's threads post for the profiler, where any thread can read it without the JVM's help.
 * It outlives runs, and all copies of this library in a process share it: a jar has its own, and the CLI may
 * attach another. */
#pragma once
#include "sigsafe/table.h"

#include <pthread.h>

enum { BOARD_KEYS = 24, BOARD_VALUES = 1024 };

/* A slot's owner is a thread's kernel id, or this bit and a virtual thread's Java id. */
#define OWNER_IS_VIRTUAL (UINT64_C(1) << 47)

struct board_slot {
    _Atomic uint64_t owner; /* 0 while it is free */
    union {
        _Atomic uint64_t last_sample;
        _Atomic uint64_t keys_in_force; /* of a virtual thread, a bit for each */
    };
    _Atomic uint16_t values[BOARD_KEYS]; /* for each key, the number of the value in force, or 0 */
};
_Static_assert(sizeof(struct board_slot) == 64, "threads do not share a cache line");

/* Each level has four times the slots of the one before, and is opened when none of those has room at an
 * owner's place. So the touched pages follow the number of owners, and no slot ever moves. */
enum { BOARD_FIRST_SLOTS = 1 << 10, BOARD_LEVELS = 6 };

struct board {
    struct board_slot slots[BOARD_FIRST_SLOTS * ((1 << 2 * BOARD_LEVELS) - 1) / 3];
    _Atomic uint32_t deepest_level;
    _Atomic bool has_virtual;
    _Atomic uint64_t unplaced; /* times that a thread found no slot */
    pthread_key_t own_slot;

    /* The labels' texts; see scopes.c */
    pthread_mutex_t lock;
    struct arena arena;
    struct table texts;
    uint32_t key_count;
    struct board_key {
        uint32_t text, value_count, values[BOARD_VALUES];
    } keys[BOARD_KEYS];
};

/* The number changes with the layout of the board or of its table. */
extern struct board *_Atomic sonde_board_1 __attribute__((visibility("default")));

/* NULL until something is posted. Signal-safe, like the next three. */
static inline struct board *board_if_any(void) {
    return atomic_load_explicit(&sonde_board_1, memory_order_acquire);
}

/* NULL if it has none. */
struct board_slot *board_find(struct board *board, uint64_t owner);

/* An empty slot for an owner that has none, or NULL if there is no room. */
struct board_slot *board_claim(struct board *board, uint64_t owner);

static inline void board_release(struct board_slot *slot) {
    atomic_store_explicit(&slot->owner, 0, memory_order_release);
}

/* Makes the board if there is none. NULL when memory runs out. */
struct board *board_open(void);

/* The calling thread's slot, which it keeps until it ends, or NULL. */
struct board_slot *board_own_slot(struct board *board);

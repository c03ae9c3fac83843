/* The labels that the application's threads have set for the profiler, where any thread can read them without
 * the JVM's help. The table outlives runs, and all copies of this library in a process share it: a jar has
 * its own, and the CLI may attach another. */
#pragma once
#include "sigsafe/table.h"

#include <pthread.h>

enum { LABEL_TABLE_KEYS = 24, LABEL_TABLE_VALUES = 1024 };

/* A slot's owner is a thread's kernel id, or this bit and a virtual thread's Java id. */
#define OWNER_IS_VIRTUAL (UINT64_C(1) << 47)

static inline uint64_t virtual_owner(uint64_t java_id) {
    return OWNER_IS_VIRTUAL | java_id % OWNER_IS_VIRTUAL;
}

struct label_slot {
    _Atomic uint64_t owner; /* 0 while it is free */
    union {
        _Atomic uint64_t last_sample;
        _Atomic uint64_t keys_in_force; /* of a virtual thread, a bit for each */
    };
    union {
        _Atomic uint16_t values[LABEL_TABLE_KEYS]; /* for each key, the number of the value in force, or 0 */
        struct { /* in the second such table, that of source/trace/open_calls.h */
            _Atomic uint64_t span, since;
            _Atomic uint32_t open_calls;
        };
    };
};
_Static_assert(sizeof(struct label_slot) == 64, "threads do not share a cache line");

/* Each level has four times the slots of the one before, and is opened when none of those has room at an
 * owner's place. So the touched pages follow the number of owners, and no slot ever moves. */
enum { LABEL_TABLE_FIRST_SLOTS = 1 << 10, LABEL_TABLE_LEVELS = 6 };

struct label_table {
    struct label_slot slots[LABEL_TABLE_FIRST_SLOTS * ((1 << 2 * LABEL_TABLE_LEVELS) - 1) / 3];
    _Atomic uint32_t deepest_level;
    _Atomic bool has_virtual;
    _Atomic uint64_t unplaced; /* times that a thread found no slot */
    pthread_key_t own_slot;

    /* The labels' texts; see scopes.c */
    pthread_mutex_t lock;
    struct arena arena;
    struct table texts;
    uint32_t key_count;
    struct label_key {
        uint32_t text, value_count, values[LABEL_TABLE_VALUES];
    } keys[LABEL_TABLE_KEYS];
};

/* Released jars look for this name. The number changes with the layout of this struct or of struct table. */
extern struct label_table *_Atomic sonde_board_1 __attribute__((visibility("default")));

/* NULL until a label is set. Signal-safe, like the next three. */
static inline struct label_table *label_table_if_any(void) {
    return atomic_load_explicit(&sonde_board_1, memory_order_acquire);
}

/* NULL if it has none. */
struct label_slot *label_table_find(struct label_table *table, uint64_t owner);

/* An empty slot for an owner that has none, or NULL if there is no room. */
struct label_slot *label_table_claim(struct label_table *table, uint64_t owner);

static inline void label_table_release(struct label_slot *slot) {
    atomic_store_explicit(&slot->owner, 0, memory_order_release);
}

/* Makes the label table if there is none. NULL when memory runs out. */
struct label_table *label_table_open(void);

/* The calling thread's slot, which it keeps until it ends, or NULL. */
struct label_slot *label_table_own_slot(struct label_table *table);

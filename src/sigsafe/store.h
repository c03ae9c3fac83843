/* The samples of a run, counted by stack, under one memory ceiling. Every function but the first two is
 * signal-safe, and any number of threads may call them at once. */
#pragma once
#include "base/event_types.h"
#include "sigsafe/journal.h"
#include "sigsafe/table.h"
#include "sigsafe/trace.h"

enum { STACK_EMPTY = 0, STACK_OVERFLOW = 1 }; /* no entry has either id */

/* 240 bytes, the most that XXH3 hashes on its short path. */
enum { FRAMES_PER_ENTRY = 30 };

struct tally {
    _Atomic uint64_t count; /* samples */
    _Atomic uint64_t value; /* what they stand for, in the event's unit */
};

/* What tells samples apart. It is hashed as bytes, so it has no padding. */
struct sample_key {
    uint32_t stack;
    uint32_t thread, holder; /* each a struct thread_record, or 0 */
    uint32_t labels;         /* a set; see labels_add */
    uint16_t event;
    uint16_t state;  /* enum thread_state */
    uint16_t cpu;    /* plus one; 0 if not recorded */
    uint16_t policy; /* the scheduling policy, likewise */
};

struct event_totals {
    _Atomic uint64_t samples; /* those in `overflow` included */
    _Atomic uint64_t lost;    /* due, but never recorded */
    struct tally overflow;
};

struct store {
    struct arena arena;
    struct table names;   /* bytes */
    struct table stacks;  /* the callers' stack id, and a block of frames, to the first block above */
    struct table samples; /* struct sample_key to struct tally */
    struct table threads; /* see struct thread_record */
    struct table labels;  /* see labels_add */
    struct event_totals totals[EVENT_COUNT];
    _Atomic uint64_t virtual_by_id[1024];    /* a cache: the low half of a Java id, then a thread record */
    _Atomic uint64_t last_on_thread[256];    /* a cache: the top of a thread's fingerprint, then its record */
    _Atomic uint64_t timed_walks, walk_time; /* for features=stats */
    _Atomic uint64_t renames;                /* each makes `last_on_thread` stale */
    _Atomic uint64_t shortest_with_ids;      /* see store_has_room_for_ids; 0 while none were left out */
    struct journal journal;
};

/* The caller owns the result, if not NULL. */
struct store *store_new(size_t max_bytes);
void store_free(struct store *store_or_null);

/* Copies the bytes. 0 when full. */
uint32_t store_name(struct store *store, const char *bytes, size_t size);

/* The id of the stack that has `frames`, leaf first, on top of `callers`. Stacks share their equal
 * bottoms, so a deep one costs little more than what is new in it. */
uint32_t store_stack(struct store *store, uint32_t callers, const raw_frame *frames, size_t depth);

/* The sample's entry, or 0 if it is new and there is no room. */
uint32_t store_sample(struct store *store, const struct sample_key *key);

/* An amount with a time goes to the journal. One without, or that finds it full, goes to the entry's tally.
 * An entry of 0 counts under `overflow`. */
void store_count(struct store *store, unsigned event, uint32_t entry, struct timed_amount amount);

static inline void store_lose(struct store *store, unsigned event, uint64_t count) {
    atomic_fetch_add_explicit(&store->totals[event].lost, count, memory_order_relaxed);
}

/* Sets of labels in the store. A set is one id, which stands for a label and the set before it; 0 is empty.
 * Signal-safe. */

/* Further values of a key all become LABEL_OVERFLOW, so that ids or addresses cannot fill the store. */
enum { MAX_LABEL_VALUES = 1024 };
#define LABEL_OVERFLOW "[other]"

/* The set with one more label. Copies both texts. When the store is full it gives `set`. */
uint32_t labels_add(struct store *store, uint32_t set, const char *key, const char *value, size_t value_size);

/* The same for a key that has any number of values. Ask store_has_room_for_ids first. */
uint32_t labels_add_id(struct store *store, uint32_t set, const char *key, const char *value,
                       size_t value_size);

/* Whether there is room for the ids of a call or a span that has lasted this long. As the store fills, only
 * ever longer ones get theirs, and ids never fill more than half of it. */
bool store_has_room_for_ids(struct store *store, uint64_t age);

struct stored_label {
    uint32_t previous;
    struct key key, value; /* borrowed bytes, with no NUL */
    bool is_id;            /* its key has only ever been given to labels_add_id */
};

/* The last label of a set that is not empty. */
struct stored_label labels_last(const struct store *store, uint32_t set);

/* Who a sampled thread was. A record outlives its thread. Signal-safe. */
struct thread_record {
    int32_t tid;                /* 0 for virtual threads */
    _Atomic uint32_t os_name;   /* in the store's names; the kernel keeps 15 bytes */
    _Atomic uint32_t java_name; /* likewise, or 0 */
    _Atomic uint64_t java_id;   /* 0 if unknown */
};

/* The record's block in the store's arena, or 0 when the store is full. It is made if there is none, or if
 * the id has passed to another Java thread. */
uint32_t thread_record_intern(struct store *store, int32_t tid, uint64_t java_id);

/* Likewise the one record for all the virtual threads with this name, which may be 0. */
uint32_t thread_record_virtual(struct store *store, uint32_t name);

/* NULL if that thread was never sampled. */
struct thread_record *thread_record_find(const struct store *store, int32_t tid, uint64_t java_id);

static inline struct thread_record *thread_record_at(const struct store *store, uint32_t id) {
    return arena_block(&store->arena, id);
}

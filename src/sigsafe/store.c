#include "sigsafe/store.h"

/* 240 bytes, the most that XXH3 hashes on its short path. */
enum { FRAMES_PER_ENTRY = 30 };

struct store *store_new(size_t max_bytes) {
    struct store *store = pages_reserve(sizeof *store);
    if (!store || !arena_init(&store->arena, max_bytes)) {
        store_free(store);
        return NULL;
    }
    store->names.arena = store->stacks.arena = store->samples.arena = store->threads.arena = &store->arena;
    store->labels.arena = &store->arena;
    arena_take(&store->arena, ARENA_WORD); /* uses up the id STACK_OVERFLOW */
    return store;
}

void store_free(struct store *store_or_null) {
    if (store_or_null)
        arena_destroy(&store_or_null->arena);
    pages_release(store_or_null, sizeof *store_or_null);
}

uint32_t store_name(struct store *store, const char *bytes, size_t size) {
    return table_intern(&store->names, &(struct key){0, bytes, size}, NULL, 0);
}

uint32_t store_stack(struct store *store, uint32_t callers, const raw_frame *frames, size_t depth) {
    while (depth > 0 && callers != STACK_OVERFLOW) {
        const size_t run = depth < FRAMES_PER_ENTRY ? depth : FRAMES_PER_ENTRY;
        depth -= run;
        const struct key key = {callers, frames + depth, run * sizeof *frames};
        /* Most runs have only one run above them, which is then found without a search. */
        const uint32_t id = callers == STACK_EMPTY
                                ? table_intern(&store->stacks, &key, NULL, sizeof(uint32_t))
                                : table_intern_at(&store->stacks, table_value(&store->stacks, callers), &key,
                                                  sizeof(uint32_t));
        callers = id ? id : STACK_OVERFLOW;
    }
    return callers;
}

uint32_t store_sample(struct store *store, const struct sample_key *key) {
    return key->stack == STACK_OVERFLOW ? 0
                                        : table_intern(&store->samples, &(struct key){0, key, sizeof *key},
                                                       NULL, sizeof(struct tally));
}

void store_count(struct store *store, unsigned event, uint32_t entry, struct timed_amount amount) {
    struct event_totals *totals = &store->totals[event];
    if (!amount.count && !amount.value)
        return;
    atomic_fetch_add_explicit(&totals->samples, amount.count, memory_order_relaxed);
    if (entry && amount.time && journal_put(&store->journal, entry, amount))
        return;
    struct tally *tally = entry ? table_value(&store->samples, entry) : &totals->overflow;
    atomic_fetch_add_explicit(&tally->value, amount.value, memory_order_relaxed);
    atomic_fetch_add_explicit(&tally->count, amount.count, memory_order_relaxed);
}

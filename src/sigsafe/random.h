/* Random choices. Signal-safe. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The number at this place of SplitMix64's sequence. */
static inline uint64_t random_at(uint64_t place) {
    uint64_t bits = place * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* Change it in a forked child, or all the children make the same choices and their errors add up. */
extern uint64_t random_seed;

/* A number from 0 to just under `limit`. */
static inline uint64_t random_below(uint64_t limit) {
    static _Atomic uint64_t drawn;
    return random_at(atomic_fetch_add_explicit(&drawn, 1, memory_order_relaxed) + (uintptr_t)&drawn +
                     random_seed) %
           limit;
}

/* Keeps about one event per `interval` of weight, without bias: the weight to record, or 0 to drop it. */
static inline uint64_t random_thin(uint64_t weight, uint64_t interval) {
    if (weight >= interval)
        return weight;
    return random_below(interval) < weight ? interval : 0;
}

/* Counts an event, and picks one of each so many. It is not always the same one, which would fall in step
 * with a loop. */
static inline bool random_one_in(_Atomic uint64_t *events, uint64_t every) {
    if (every <= 1)
        return true;
    const uint64_t event = atomic_fetch_add_explicit(events, 1, memory_order_relaxed);
    return event % every == random_at(event / every + 1) % every;
}

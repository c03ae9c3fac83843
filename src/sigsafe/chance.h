/* Random choices. Signal-safe. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

/* A number from 0 to just under `limit`, by SplitMix64. */
static inline uint64_t chance_below(uint64_t limit) {
    static _Atomic uint64_t state;
    uint64_t bits = atomic_fetch_add_explicit(&state, UINT64_C(0x9e3779b97f4a7c15), memory_order_relaxed) +
                    (uintptr_t)&state;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (bits ^ bits >> 31) % limit;
}

/* Keeps about one event per `interval` of weight, without bias: the weight to record, or 0 to drop it. */
static inline uint64_t chance_thin(uint64_t weight, uint64_t interval) {
    if (weight >= interval)
        return weight;
    return chance_below(interval) < weight ? interval : 0;
}

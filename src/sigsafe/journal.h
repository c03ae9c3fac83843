/* Samples with their times, on their way from any number of handlers to one reader. Signal-safe. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { JOURNAL_SLOTS = 1 << 15, WHOLE_SHARE = UINT16_MAX };

struct timed_amount {
    uint64_t time, count, value;
    bool is_duration;   /* the value is how long one wait has really lasted from that time */
    uint16_t cpu_share; /* how much of it the thread ran, in parts of WHOLE_SHARE; 0 if unknown */
};

/* Zero-initialised is empty. */
struct journal {
    _Atomic uint64_t written, read;
    struct journal_slot {
        _Atomic uint32_t entry; /* 0 until the amount is there */
        bool is_duration;
        uint16_t cpu_share;
        uint64_t time, count, value;
    } slots[JOURNAL_SLOTS];
};

/* False if it is full. `entry` is not 0. */
bool journal_put(struct journal *journal, uint32_t entry, struct timed_amount amount);

static inline bool journal_is_half_full(const struct journal *journal) {
    return journal->written >= journal->read + JOURNAL_SLOTS / 2;
}

/* The oldest entry, or 0 if there is none yet. */
uint32_t journal_take(struct journal *journal, struct timed_amount *amount);

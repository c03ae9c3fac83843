/* The conditions of dumpwhen, under which the window is saved without a command. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum condition { CONDITION_CPU, CONDITION_RSS, CONDITION_PAUSE, CONDITION_CALL, CONDITION_COUNT };

static inline const char *condition_name(enum condition condition) {
    static const char *const names[CONDITION_COUNT] = {"cpu", "rss", "pause", "call"};
    return names[condition];
}

struct dump_conditions {
    bool any;
    struct threshold {
        uint64_t amount;  /* in thousandths of a processor, bytes or nanoseconds; 0 if none is given */
        uint32_t percent; /* of what the process may use; 0 if none is given */
    } thresholds[CONDITION_COUNT];
};

/* The least time between two such files. What happens in that gap is still in the window at its end. */
static inline uint64_t dump_gap(uint64_t window) {
    return window / 2;
}

/* The period that a timer or counter really gets. At exactly the one that was asked for, work that repeats in
 * step with it would always be seen at one point of its cycle. So the real period is about 3% longer, and one
 * sample in about 35, chosen at random, counts twice. Setting a new period for each sample would cost a third
 * more, and does not reach an inherited perf event. Signal-safe. */
#pragma once
#include <stdint.h>

struct period {
    uint64_t asked, real;
};

/* The real and the requested period have no common factor. A period of 0 or 1 stays as it is. */
struct period period_new(uint64_t asked);

/* Where a new timer or counter begins in the sequence of samples. */
uint64_t period_first_index(void);

/* How many asked periods the `samples` from `index` on stand for. Any sum of these is within two periods of
 * the truth. */
uint64_t period_count(struct period period, uint64_t index, uint64_t samples);

/* Like period_count, but also advances the index. */
static inline uint64_t period_take(struct period period, uint64_t *index, uint64_t samples) {
    *index += samples;
    return period_count(period, *index - samples, samples);
}

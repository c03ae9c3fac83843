#include "source/period.h"

#include "sigsafe/random.h"

enum { FEWEST_SAMPLES_PER_EXTRA = 28, CHOICES = 16, FIRST_INDEXES = 1 << 16 };

static uint64_t common_factor(uint64_t a, uint64_t b) {
    return b ? common_factor(b, a % b) : a;
}

/* With the golden ratio in it, no small multiple of the excess comes close to a whole period. So the samples
 * also move through a cycle that divides the period. */
struct period period_new(uint64_t asked) {
    if (asked < 2)
        return (struct period){asked, asked};
    const double samples_per_extra =
        (double)(FEWEST_SAMPLES_PER_EXTRA + random_below(CHOICES)) + 0.6180339887;
    uint64_t excess = (uint64_t)((double)asked / samples_per_extra) + 1;
    while (common_factor(asked, excess) != 1)
        excess++;
    return (struct period){asked, asked + excess};
}

uint64_t period_first_index(void) {
    return random_below(FIRST_INDEXES);
}

/* Whenever the excess adds up to one requested period, one sample counts twice. It is chosen at random, since
 * at a fixed place the extras could be in step with the work themselves. */
static uint64_t extras_before(struct period period, uint64_t index) {
    const uint64_t excess = index * (period.real - period.asked), whole = excess / period.asked;
    return whole + (random_at(whole + period.real) % period.asked < excess % period.asked);
}

uint64_t period_count(struct period period, uint64_t index, uint64_t samples) {
    return samples + extras_before(period, index + samples) - extras_before(period, index);
}

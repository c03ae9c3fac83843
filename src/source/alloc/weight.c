#include "source/alloc/weight.h"

#include "sigsafe/random.h"

/* e^x - 1, for x from 0 to 64. The agent does not link libm. */
static double exp_minus_one(double x) {
    enum { HALVINGS = 12 };
    const double small = x / (1 << HALVINGS);
    double result = small * (1 + small / 2 * (1 + small / 3 * (1 + small / 4)));
    for (unsigned i = 0; i < HALVINGS; i++)
        result *= result + 2;
    return result;
}

uint64_t weight_of_sample(uint64_t size, uint64_t interval) {
    const bool may_be_missed = size && size < 64 * interval;
    return size +
           (may_be_missed ? (uint64_t)((double)size / exp_minus_one((double)size / (double)interval)) : 0);
}

/* For x from 1 to 2, by the series of atanh. */
static double logarithm(double x) {
    const double t = (x - 1) / (x + 1), square = t * t;
    return 2 * t * (1 + square * (1.0 / 3 + square * (1.0 / 5 + square * (1.0 / 7 + square / 9))));
}

uint64_t weight_draw_gap(uint64_t interval) {
    enum { BITS = 40 };
    const double log_of_two = 0.693147180559945;
    const uint64_t drawn = 1 + random_below((UINT64_C(1) << BITS) - 1);
    const int exponent = 63 - __builtin_clzll(drawn);
    return (uint64_t)((double)interval * ((BITS - exponent) * log_of_two -
                                          logarithm((double)drawn / (double)(UINT64_C(1) << exponent))));
}

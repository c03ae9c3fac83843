#include "source/alloc/weight.h"

/* A debt of this many intervals doubles the part. Fewer would follow the truth sooner, and make weights
 * noisier. */
enum { INTERVALS_TO_DOUBLE = 16 };

/* e^x - 1, for x from 0 to 64. The agent does not link libm. */
static double exp_minus_one(double x) {
    enum { HALVINGS = 12 };
    const double small = x / (1 << HALVINGS);
    double result = small * (1 + small / 2 * (1 + small / 3 * (1 + small / 4)));
    for (unsigned i = 0; i < HALVINGS; i++)
        result *= result + 2;
    return result;
}

static double unseen_bytes(uint64_t size, uint64_t interval) {
    return size && size < 64 * interval ? (double)size / exp_minus_one((double)size / (double)interval) : 0;
}

uint64_t weight_of_sample(uint64_t size, uint64_t interval) {
    return weight_with_debt(size, interval, 0);
}

uint64_t weight_with_debt(uint64_t size, uint64_t interval, int64_t debt) {
    const double factor = 1 + (double)debt / ((double)interval * INTERVALS_TO_DOUBLE);
    return size + (factor > 0 ? (uint64_t)(unseen_bytes(size, interval) * factor) : 0);
}

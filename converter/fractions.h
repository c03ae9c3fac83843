/* A profile's counts are whole numbers. So an input that has fractions is multiplied by a power of ten, its
 * scale, which the profile states as a fact. That applies to the events that have no unit. */
#pragma once
#include "converter/loader.h"

enum { MAX_SCALE = 1000000 };

/* Accepts the like of 12, 2.5, 6. and 1e+06, with no sign. */
bool weight_parse(const char *text, size_t size, long double *weight);

static inline bool weight_may_have(char character) {
    return (character >= '0' && character <= '9') || character == '.' || character == 'e' ||
           character == 'E' || character == '+' || character == '-';
}

/* Raises the scale, also of the samples so far, until the weight is whole or the scale is MAX_SCALE. */
void weight_admit(struct loader *loader, long double weight);

/* Each rounds a weight that is not negative, and saturates. The first applies the scale. */
uint64_t weight_scaled(const struct loader *loader, long double weight);
uint64_t weight_rounded(long double weight);

/* Call once the input has been read. */
void scale_state(struct loader *loader);

/* Brings two profiles to the greater of their scales, so that they can be added or compared. Gives that if
 * they differed, and else 0. The facts of either may change in place. */
uint64_t scale_share(struct profile *one, struct profile *other);

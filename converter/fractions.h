/* A profile's counts are whole numbers. So an input that has fractions is multiplied by a power of ten, its
 * scale, which the profile states as a fact. That applies to the events that have no unit. */
#pragma once
#include "converter/loader.h"

enum { MAX_SCALE = 1000000 };

/* Accepts unsigned numbers such as 12, 2.5, 6. and 1e+06. */
bool weight_parse(const char *text, size_t size, long double *weight);

static inline bool weight_may_have(char character) {
    return (character >= '0' && character <= '9') || character == '.' || character == 'e' ||
           character == 'E' || character == '+' || character == '-';
}

/* Raises the scale until the weight is whole or the scale is MAX_SCALE, and rescales the earlier samples. */
void scale_to_fit(struct loader *loader, long double weight);

/* Both round a weight that is not negative, and saturate. weight_scaled applies the scale first. */
uint64_t weight_scaled(const struct loader *loader, long double weight);
uint64_t weight_rounded(long double weight);

/* Records the scale as a fact of the profile. Call it once the input has been read. */
void scale_record(struct loader *loader);

uint64_t scale_of(const struct profile *profile);

/* Brings two profiles to the greater of their scales, so that they can be added or compared. Returns that
 * scale if the two differed, or else 0. The facts of either may change in place. */
uint64_t scale_unify(struct profile *one, struct profile *other);

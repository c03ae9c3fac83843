/* Scans the digits of numbers in text. */
#pragma once
#include "base/clock.h"

#define HEX_DIGITS "0123456789abcdef"

/* Returns the end of the decimal digits at `text`. */
static inline const char *after_digits(const char *text) {
    while (*text >= '0' && *text <= '9')
        text++;
    return text;
}

/* Reads a fraction of a second, such as ".25", and returns its end. If `text` has none, the fraction is 0. */
static inline const char *after_fraction(const char *text, uint64_t *nanoseconds) {
    *nanoseconds = 0;
    if (*text != '.')
        return text;
    for (uint64_t place = SECOND / 10; *++text >= '0' && *text <= '9'; place /= 10)
        *nanoseconds += place * (uint64_t)(*text - '0');
    return text;
}

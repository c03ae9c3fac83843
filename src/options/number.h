/* Numbers with units, as options spell them. */
#pragma once
#include "base/error.h"

#include <stdint.h>

enum number_kind {
    NUMBER_PLAIN,
    NUMBER_NANOSECONDS, /* n u m s, and b k g as counts */
    NUMBER_BYTES,       /* b k m g */
    NUMBER_SPAN,        /* n u s m h d, or seconds with no unit; the result is in nanoseconds */
};

/* Decimal, hex or octal. A unit is known by its first letter, in either case, except that ms and min always
 * have their usual meanings. `name` is for the message. */
bool number_parse(const char *name, const char *text, enum number_kind kind, uint64_t least, uint64_t most,
                  uint64_t *number, struct error *error);

/* A length of time such as 30, 200us, 500ms, 0.25s or 5m, as nanoseconds. */
bool fine_span_parse(const char *name, const char *text, uint64_t *span, struct error *error);

/* The same, if it is a whole number of milliseconds. */
bool span_parse(const char *name, const char *text, uint64_t *span, struct error *error);

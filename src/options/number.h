/* Numbers with units, as options spell them. */
#pragma once
#include "base/error.h"

#include <stdint.h>

enum number_kind {
    NUMBER_PLAIN,
    NUMBER_NANOSECONDS, /* n u m s, and b k g as counts */
    NUMBER_BYTES,       /* b k m g */
    NUMBER_SECONDS,     /* s m h d */
};

/* Decimal, hex or octal. Only a unit's first letter counts, in either case. `name` is for the message. */
bool number_parse(const char *name, const char *text, enum number_kind kind, uint64_t least, uint64_t most,
                  uint64_t *number, struct error *error);

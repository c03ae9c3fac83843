/* The value of --from or --to. */
#pragma once
#include "base/error.h"
#include "profile/profile.h"

struct moment {
    enum { MOMENT_NONE, MOMENT_FROM_START, MOMENT_FROM_END, MOMENT_OF_DAY, MOMENT_FIXED } kind;
    uint64_t nanoseconds;
};

bool moment_parse(const char *flag, const char *text, struct moment *moment, struct error *error);

/* Nanoseconds since the epoch. A time of day is the local one nearest the middle of the span. */
uint64_t moment_within(struct moment moment, struct profile_times span, uint64_t if_none);

/* Resolves --from and --to against the time span that all the inputs cover together. */
#pragma once
#include "converter/arguments.h"

struct common_time {
    struct conversion conversion; /* a shallow copy of the given one, with absolute bounds */
    FILE **copies;                /* NULL, or for each input its input_copy if it is a pipe */
    uint32_t count;
};

/* Reads the inputs only if the bounds depend on them. Call common_time_clear afterwards, also on failure. */
bool common_time_find(struct common_time *common, const struct conversion *conversion,
                      const char *const *paths, uint32_t count, struct error *error);
void common_time_clear(struct common_time *common);

/* With several inputs, --from and --to count on the time that all of them cover. */
#pragma once
#include "converter/arguments.h"

struct common_time {
    struct conversion conversion; /* the given one, whose lists it borrows, with bounds that are fixed */
    FILE **copies;                /* NULL, or for each input what input_copy made of it if it is a pipe */
    uint32_t count;
};

/* It reads the inputs only if the bounds depend on them. Call common_time_clear either way. */
bool common_time_find(struct common_time *common, const struct conversion *conversion,
                      const char *const *paths, uint32_t count, struct error *error);
void common_time_clear(struct common_time *common);

/* Works out what has changed between two sets of runs, and how much of that may be chance. */
#pragma once
#include "analysis/comparison.h"
#include "converter/arguments.h"

/* The profiles of one side. */
struct runs {
    const char *name;
    ARRAY(struct profile *) list; /* at least one */
};

/* Pairs events by name and unit. False when memory runs out. Call comparison_clear in either case. */
bool compare(struct comparison *comparison, const struct runs sides[SIDES],
             const struct conversion *conversion);
void comparison_clear(struct comparison *comparison);

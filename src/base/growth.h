/* Gives a time to the memory that each allocation site holds: the time at which the site reached that size
 * and never fell below it again. So a leak is spread over the whole run, while a pool keeps the time at which
 * it was filled, however often it replaces its blocks. */
#pragma once
#include "base/array.h"

struct holding {
    uint32_t site; /* a stack, or several that mean the same */
    uint32_t id;   /* the caller's; several may share a site */
    uint64_t time, count, value;
};

typedef ARRAY(struct holding) holding_list;

/* Zero-initialised is empty. Its memory follows the number of sites. Not thread-safe. */
struct growth {
    holding_list steps; /* by site, and then by time */
    uint64_t start, latest;
};

/* Records everything that is held at this time, and sorts the list. Memory in the first call gets the time 0.
 * False when memory runs out. */
bool growth_note(struct growth *growth, holding_list *held, uint64_t now);

/* Splits the rows by the times at which they grew, and appends the parts. The rows must be those of the last
 * growth_note, or a subset. */
bool growth_date(const struct growth *growth, const holding_list *held, holding_list *dated);

void growth_clear(struct growth *growth);

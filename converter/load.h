/* Reads inputs, merges them, and applies the conversion's selection. */
#pragma once
#include "converter/arguments.h"
#include "profile/profile.h"

/* The caller owns the result, if not NULL. Of an input that is a comparison it reads the later side, and
 * warns. */
struct profile *load_inputs(const struct conversion *conversion, const char *const *paths, uint32_t count,
                            struct error *error);

/* Likewise, but the earlier side of collapsed stacks with two counts becomes the baseline, which the caller
 * owns too. That is NULL for any other inputs, and after a failure. */
struct profile *load_with_baseline(const struct conversion *conversion, const char *const *paths,
                                   uint32_t count, struct profile **baseline_or_null, struct error *error);

/* For a profile without samples: whether it watched locks, so that having none is a result and no mishap. */
bool lacks_only_waits(const struct profile *profile, const struct conversion *conversion);

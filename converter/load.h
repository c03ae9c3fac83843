/* Reads inputs, merges them, and applies the conversion's selection. */
#pragma once
#include "converter/arguments.h"
#include "profile/profile.h"

/* The caller owns the result, if not NULL. If an input is a comparison, it reads the later side and warns. */
struct profile *load_inputs(const struct conversion *conversion, const char *const *paths, uint32_t count,
                            struct error *error);

/* Like load_inputs, but if the input is collapsed stacks with two counts, the earlier side becomes the
 * baseline, which the caller owns too. For other inputs, and after a failure, the baseline is NULL. */
struct profile *load_with_baseline(const struct conversion *conversion, const char *const *paths,
                                   uint32_t count, struct profile **baseline_or_null, struct error *error);

/* Whether the run recorded locks. Having no samples then means that nothing waited, and is not an error. */
bool has_recorded_locks(const struct profile *profile, const struct conversion *conversion);

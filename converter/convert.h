/* One output from its inputs. */
#pragma once
#include "converter/arguments.h"

/* The conversion's format has been chosen. A NULL output is standard output. For a diff, the first of two
 * inputs is the baseline. `has_grown` is set if --fail-above is exceeded, which is no failure here. */
bool convert(const struct conversion *conversion, const char *const *inputs, uint32_t count,
             const char *output, bool *has_grown, struct error *error);

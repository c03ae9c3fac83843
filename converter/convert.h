/* Makes one output from a list of inputs. */
#pragma once
#include "converter/arguments.h"

/* The conversion must have its format. A NULL output means standard output. For a diff, the first of two
 * inputs is the baseline. If --fail-above is exceeded, it sets `has_grown` and still succeeds. */
bool convert(const struct conversion *conversion, const char *const *inputs, uint32_t count,
             const char *output, bool *has_grown, struct error *error);

/* Writes the comparison of two sides. A NULL output means standard output. See convert for `has_grown`. */
#pragma once
#include "converter/compare.h"

/* Each input is a file, or a folder of runs. */
bool diff_inputs(const struct conversion *conversion, const char *const inputs[SIDES], const char *output,
                 bool *has_grown, struct error *error);

/* May rename the runs' events and change their scale, to make the two sides comparable. */
bool diff_runs(const struct conversion *conversion, const struct runs sides[SIDES], const char *output,
               bool *has_grown, struct error *error);

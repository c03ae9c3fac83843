/* One output from two sides. A NULL output is standard output, and `has_grown` is as for convert. */
#pragma once
#include "converter/compare.h"

/* Each input is a file, or a folder of runs. */
bool diff_inputs(const struct conversion *conversion, const char *const inputs[SIDES], const char *output,
                 bool *has_grown, struct error *error);

/* It may rename the runs' events and change their scale, so that they go together. */
bool diff_runs(const struct conversion *conversion, const struct runs sides[SIDES], const char *output,
               bool *has_grown, struct error *error);

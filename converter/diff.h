/* `--diff`: one output from two sides, each a file or a folder of runs. */
#pragma once
#include "converter/arguments.h"

/* A NULL output is standard output. `has_grown` is set if --fail-above is exceeded, which is no failure here.
 */
bool diff(const struct conversion *conversion, const char *const inputs[2], const char *output,
          bool *has_grown, struct error *error);

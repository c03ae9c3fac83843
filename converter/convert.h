/* One output from its inputs. The format has been chosen. A NULL output is standard output, and a failure
 * leaves an older output as it was. */
#pragma once
#include "converter/arguments.h"
#include "profile/profile.h"

bool convert(const struct conversion *conversion, const char *const *inputs, uint32_t count,
             const char *output, struct error *error);

/* For a profile that has been loaded. */
bool convert_profile(const struct profile *profile, struct report_settings settings, const char *output,
                     struct error *error);

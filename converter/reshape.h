/* What the flags do to a profile that has been read. */
#pragma once
#include "converter/arguments.h"

/* Selects, skips, classifies and thins the samples. Then it drops the events that have none left, keeping at
 * least one, and puts CPU first. */
bool reshape(struct profile *profile, const struct conversion *conversion, struct error *error);

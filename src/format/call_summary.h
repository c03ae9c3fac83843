/* The summary's lines on traced calls and spans. */
#pragma once
#include "analysis/explained_calls.h"
#include "base/writer.h"
#include "profile/profile.h"

/* Writes the percentiles, the slowest calls, and where those spent their time. Writes nothing if the profile
 * has no calls. False when memory runs out. */
bool summarise_calls(const struct profile *profile, struct writer *out);

/* How many rows each of its tables may have. */
struct call_limits {
    uint32_t names, explained, calls, places;
};
void write_calls(const struct profile *profile, const struct explained_calls *found,
                 struct call_limits limits, struct writer *out);

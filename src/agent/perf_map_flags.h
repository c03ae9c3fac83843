/* Recognises programs whose stacks only the CLI can walk, from outside. Call before the program's own code
 * runs. */
#pragma once
#include "base/settings.h"

/* Whether this is Node or Python, told to write a perf map, and all the events can be had from outside. */
bool perf_map_is_wanted(const struct sampling_settings *settings);

/* Finds the functions and variables that breakpoints and uprobes name, in this process. */
#pragma once
#include "base/error.h"
#include "base/perf_settings.h"

/* Gives each its address, or its file and offset. Needs the peek guard. */
bool places_resolve(struct perf_settings *settings, struct error *error);

/* Samples on perf's events: software and hardware counters, breakpoints, tracepoints and probes. */
#pragma once
#include "source/source.h"

extern const struct source_kind events_source;

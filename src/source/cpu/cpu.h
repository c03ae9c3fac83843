/* Samples CPU time with the best engine that this process may use. */
#pragma once
#include "source/source.h"

extern const struct source_kind cpu_source;

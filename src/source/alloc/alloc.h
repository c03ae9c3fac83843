/* Samples allocations: by the JVM's own sampler where there is one, and otherwise as it hands out TLABs. */
#pragma once
#include "source/source.h"

extern const struct source_kind alloc_source;

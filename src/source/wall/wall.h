/* Samples every thread by the clock on the wall, whatever it is doing, and wakes none. */
#pragma once
#include "source/source.h"

extern const struct source_kind wall_source;

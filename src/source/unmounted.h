/* Samples, by the clock, the virtual threads that are not on a carrier: all of them for the wall clock, and
 * those that wait for a lock for that event. Past a budget, each tick takes a weighted part of them. */
#pragma once
#include "source/source.h"

extern const struct source_kind unmounted_wall_source, unmounted_lock_source;

/* The units that other tools name, such as "microseconds". */
#pragma once
#include "base/event_types.h"

struct given_unit {
    enum unit unit;
    uint64_t factor; /* that turns a value into ours */
};

/* Any name that is neither a time nor a size counts events. */
struct given_unit unit_named(const char *name);

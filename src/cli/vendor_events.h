/* The names that a processor's maker gives its events, through libpfm4. */
#pragma once
#include "base/error.h"
#include "base/perf_settings.h"

/* If the name is not found, `hint` is a sentence to append to the error. */
bool vendor_event_find(const char *name, struct perf_code *code, struct error *hint);

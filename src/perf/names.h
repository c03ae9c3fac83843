/* The events that perf knows by name on every machine. */
#pragma once
#include "perf/nearest.h"

extern const char *const tool_event_names[TOOL_EVENTS];

/* Gives each event's usual name once, until `visit` has seen them all. */
void perf_each_name(void (*visit)(const char *name, void *context), void *context);

/* Looks an event up by its usual name or by an alias. */
bool perf_code_named(const char *name, struct perf_code *code);

/* Whether the code is for the processor's own counters, with no PMU named. */
bool perf_is_of_core(const struct perf_code *code);

/* TOOL_EVENTS if there is none. */
enum tool_event tool_event_named(const char *name);

/* Offers all these names, and those of sonde's own events, as suggestions. */
void perf_offer_names(struct nearest *nearest);

/* The events that perf knows by name on every machine. */
#pragma once
#include "perf/nearest.h"

/* The names of -e that sonde does not leave to perf's parser. */
#define OWN_EVENT_NAMES "cpu wall alloc lock ctimer itimer"

extern const char *const tool_event_names[TOOL_EVENTS];

/* Visits the usual name of each event. */
void perf_each_name(void (*visit)(const char *name, void *context), void *context);

/* Looks an event up by its usual name or by an alias. */
bool perf_code_named(const char *name, struct perf_code *code);

/* Whether the code is for the processor's own counters, with no PMU named. */
bool perf_is_of_core(const struct perf_code *code);

/* TOOL_EVENTS if there is none. */
enum tool_event tool_event_named(const char *name);

/* Offers all these names, and those of sonde's own events, as suggestions. */
void perf_offer_names(struct nearest *nearest);

/* Reads events as perf and async-profiler spell them. */
#pragma once
#include "base/error.h"
#include "base/perf_settings.h"

#include <stddef.h>

/* Knows names that this process may be unable to look up. `hint` is for the user, if the name is not found.
 */
struct event_dictionary {
    bool (*find)(const void *context, const char *name, struct perf_code *code, struct error *hint);
    const void *context;
};

/* The size of the first event or group of a list. A comma within braces or slashes does not end it. */
size_t perf_event_size(const char *list);

/* Whether the text could only be meant as an event: it has a name of perf's, or its punctuation. */
bool perf_looks_like_event(const char *text);

/* Adds one event or group. A period that is not given stays 0. An error quotes the text and marks the bad
 * part. */
bool perf_parse(struct perf_settings *settings, const char *text, const struct event_dictionary *dictionary,
                struct error *error);

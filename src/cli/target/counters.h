/* The counters that a JVM publishes in its hsperfdata file, as jps reads them. */
#pragma once
#include "cli/target/process.h"

#include <stddef.h>

/* A text counter, for the caller to free. NULL if it, or the file, does not exist. */
char *counter_text(const struct process *process, const char *name);

/* Like counter_text, but from the file's bytes, which are not trusted. */
char *counter_text_in(const char *bytes, size_t size, const char *name);

/* False if the JVM has no such counter, or none yet. */
bool counter_number(const struct process *process, const char *name, int64_t *number);

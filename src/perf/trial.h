/* Finds out which events work, by opening them. */
#pragma once
#include "base/error.h"
#include "base/perf_settings.h"
#include "base/writer.h"

#include <sys/types.h>

/* Lowers each :P to the precision that opens on this thread. If we may not sample the kernel, it excludes the
 * kernel from the events that are still useful without it, and says so in `note`. Symbols must have been
 * turned into addresses. */
bool perf_try(struct perf_settings *settings, pid_t tid, char *note, size_t note_size, struct error *error);

/* An indented line for each event that can be sampled on this thread, then the forms that need more. */
void perf_list(pid_t tid, bool with_probes, struct writer *out);

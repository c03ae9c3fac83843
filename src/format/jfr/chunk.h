/* Writes a recording for Java Flight Recorder's tools, a chunk at a time. */
#pragma once
#include "base/settings.h"
#include "profile/profile.h"

#include <stdio.h>

/* Appends one whole chunk in one fwrite, and never seeks or flushes. The profile may have no samples.
 * `*file_size` is how many bytes come before the chunk, and is advanced.
 * False, with nothing written, when memory runs out; the stream keeps its own errors. */
bool jfr_append_chunk(const struct profile *profile, const struct report_settings *settings,
                      uint64_t *file_size, FILE *out);

/* A writer that compresses with gzip. */
#pragma once
#include "base/writer.h"

/* What is written to `plain` goes compressed to `out`, which keeps its own errors. After success, call
 * gzip_end. Both are false when memory runs out. */
bool gzip_begin(struct writer *plain, struct writer *out);
bool gzip_end(struct writer *plain);

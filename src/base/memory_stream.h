/* Text that is printed into memory. Use it in place of open_memstream: when glibc's runs out of memory, it
 * drops text or gives NULL, and reports no error. */
#pragma once
#include "base/bytes.h"

#include <stdio.h>

/* Appends to the bytes, at each flush. They must outlive the stream. NULL if memory runs out. */
FILE *memory_stream_open(struct bytes *bytes);

/* Closes the stream, and gives what bytes_as_text does. */
char *memory_stream_close(FILE *stream_or_null, struct bytes *bytes);

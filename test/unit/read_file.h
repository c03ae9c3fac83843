/* Gives a file to the converter's readers, for the tests of what they make of it. */
#pragma once
#include "base/bytes.h"

/* What `sonde-convert -o collapsed FLAGS input` prints if the file has these bytes: the warnings, and then
 * the stacks or the error. Call it in a scratch test. The result is borrowed until the next call. */
const char *converted_bytes(const char *flags, const void *bytes, size_t size);
const char *converted(const char *flags, const char *text);

/* Likewise for files that are there, which end the flags. The earlier side of a comparison is read too. */
const char *converted_files(const char *flags_and_paths);

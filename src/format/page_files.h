/* The files of page/, built into the binary. */
#pragma once
#include <stddef.h>

/* The content, ending in NUL, or NULL. */
const char *page_file(const char *name, size_t name_size);

/* What a file's name says about its format. */
#pragma once
#include "base/settings.h"

/* FORMAT_NONE if it says nothing. A last .gz is passed over. */
enum format format_of_file(const char *path);

/* The usual one, with its dot. */
const char *format_extension(enum format format);

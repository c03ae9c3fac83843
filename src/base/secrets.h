/* Profiles get shared, so credentials are left out of the command lines in them. */
#pragma once
#include <stddef.h>

enum { COMMAND_BYTES = 2048 };

/* Joins words that each end in NUL, with "***" in place of whatever looks like a credential. */
void command_without_secrets(const char *words, size_t size, char command[COMMAND_BYTES]);

/* Like command_without_secrets, for words joined by spaces. A secret may contain spaces, so everything up to
 * the next option is hidden with it. */
void line_without_secrets(const char *line, char command[COMMAND_BYTES]);

/* What the target says reaches the terminal as plain text. */
#pragma once
#include <stddef.h>

/* Keeps newlines. For the caller to free, or NULL. */
char *printable(const char *bytes, size_t size);

/* In place and on one line, for a text in a buffer of `size` bytes. */
void make_printable(char *text, size_t size);

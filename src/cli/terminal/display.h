/* What the CLI shows on a terminal: a line of progress, and the target's words as plain text. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether stderr is a terminal that can redraw a line. */
bool progress_is_visible(void);

void progress_show(uint64_t elapsed, uint64_t duration, uint64_t samples);
void progress_clear(void);

/* Replaces the control characters in text from the target, except newlines. Returns a copy for the caller to
 * free, or NULL. */
char *printable(const char *bytes, size_t size);

/* Like printable, but in place and without newlines. The buffer has `size` bytes. */
void make_printable(char *text, size_t size);

/* Keeps text within the width of a report. Widths count characters of UTF-8. */
#pragma once
#include "base/writer.h"

enum { REPORT_LINES = 60, REPORT_WIDTH = 120 };

/* Replaces newlines with spaces, so that a name from the target cannot begin a line of its own. */
void write_one_line(const char *text, struct writer *out);

/* If the text is too long, its start is replaced by dots, since the end of a name is the most informative
 * part. */
void write_end_of(const char *text, size_t room, struct writer *out);

/* Breaks lines that are too wide at spaces, and replaces control characters. Returns valid UTF-8 for the
 * caller to free, or NULL. */
char *fit_to_width(const char *lines);

/* Writes at most REPORT_LINES lines, and says so if it cuts the text. */
void write_first_lines(const char *lines, struct writer *out);

size_t count_lines(const char *text);
size_t count_characters(const char *text);

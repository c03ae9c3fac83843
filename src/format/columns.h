/* Keeps text within the width of a report. Widths count characters of UTF-8. */
#pragma once
#include "base/writer.h"

enum { REPORT_LINES = 60, REPORT_WIDTH = 120 };

/* If it is too long, its start gives way to dots, since a name's end says most. */
void write_end_of(const char *text, size_t room, struct writer *out);

/* Breaks the lines that are too wide at spaces, and blanks what could steer a terminal. Valid UTF-8 for the
 * caller to free, or NULL. */
char *fit_to_width(const char *lines);

/* Stops at REPORT_LINES, and says so. */
void write_first_lines(const char *lines, struct writer *out);

size_t count_lines(const char *text);
size_t count_characters(const char *text);

/* One reader per format. Each trusts nothing in its input, and its errors do not name the file. */
#pragma once
#include "converter/input.h"
#include "converter/intake.h"

typedef bool format_reader(struct input *input, struct intake *intake, struct error *error);
format_reader read_jfr, read_collapsed, read_perf_script, read_pprof, read_page;

/* Each looks at the first bytes. */
bool looks_like_perf_script(const char *text, size_t size);
bool looks_like_pprof(const uint8_t *bytes, size_t size);

/* What read_page does once it has undone the base64 and the compression. */
bool read_packed(const uint8_t *bytes, size_t size, struct intake *intake, struct error *error);

/* Chooses by content, reads, and finishes the intake. Its errors name the file. */
bool read_any(const char *path, struct intake *intake, struct error *error);

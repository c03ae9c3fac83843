/* One reader per format. Each trusts nothing in its input, and its errors do not name the file. */
#pragma once
#include "converter/input.h"
#include "converter/loader.h"
#include "converter/names.h"
#include "profile/merge.h"

typedef bool format_reader(struct input *input, struct loader *loader, struct error *error);
format_reader read_jfr, read_protobuf, read_page, read_flame_graph, read_json, read_collapsed,
    read_perf_script, read_thread_dumps, read_bpftrace, read_dtrace;

/* Each test looks at the first bytes without consuming them. */
typedef bool format_test(const struct input *input);
format_test looks_like_protobuf, looks_like_flame_graph, looks_like_json, looks_like_perf_script,
    looks_like_thread_dumps, looks_like_bpftrace, looks_like_dtrace;

/* Reads a page's profile after its base64 and compression have been removed. */
bool read_packed(const uint8_t *bytes, size_t size, struct loader *loader, struct error *error);

/* Chooses a reader by the content, reads the input, and finishes the loader, and also its `earlier` if that
 * was filled. Errors name the file. */
bool read_any(const char *path, struct loader *loader, struct error *error);

/* Like read_any, but reads the input_copy of that path, unless that is NULL. */
bool read_copy(const char *path, FILE *copy_or_null, struct loader *loader, struct error *error);

/* Puts the input's name before the text. */
void reader_warn(struct input *input, const struct loader *loader, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

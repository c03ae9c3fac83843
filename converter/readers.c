#include "converter/readers.h"

#include "converter/fractions.h"
#include "converter/other_formats.h"
#include "format/jfr/schema.h"

#include <inttypes.h>
#include <stdarg.h>

enum { HEAD_BYTES = 512 };

void reader_warn(struct input *input, const struct loader *loader, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    input_clear_progress(input);
    log_line(LOG_TO_STDERR(loader->conversion->options.log_level), LOG_WARN, "%s: %s", input->name, text);
}

static size_t head_size(const struct input *input) {
    return input_left(input) < HEAD_BYTES ? input_left(input) : HEAD_BYTES;
}

static bool looks_like_page(const struct input *input) {
    return memmem(input->at, head_size(input), "<!DOCTYPE html", strlen("<!DOCTYPE html")) ||
           memmem(input->at, head_size(input), "<!doctype html", strlen("<!doctype html"));
}

static format_reader *choose_text(const struct input *input, struct error *error) {
    /* The more distinctive formats come first. */
    static const struct {
        format_test *fits;
        format_reader *read;
    } formats[] = {{looks_like_flame_graph, read_flame_graph},   {looks_like_page, read_page},
                   {looks_like_thread_dumps, read_thread_dumps}, {looks_like_json, read_json},
                   {looks_like_bpftrace, read_bpftrace},         {looks_like_dtrace, read_dtrace},
                   {looks_like_perf_script, read_perf_script}};
    const char *other = other_text_format(input);
    if (other || memchr(input->at, 0, head_size(input))) {
        fail(error, "it is %s", other ? other : "not JFR, pprof, OTLP or text");
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].fits(input))
            return formats[i].read;
    return read_collapsed;
}

static format_reader *choose(struct input *input, struct error *error) {
    const char *other = other_binary_format(input);
    if (other) {
        fail(error, "it is %s", other);
        return NULL;
    }
    if (input_begins(input, JFR_MAGIC, sizeof JFR_MAGIC))
        return read_jfr;
    if (looks_like_protobuf(input))
        return read_protobuf;
    input_begin_text(input);
    return choose_text(input, error);
}

static bool finish(struct input *input, struct loader *loader, struct error *error) {
    if (loader->scale > 1)
        reader_warn(input, loader, "its counts have fractions, so all are multiplied by %" PRIu64 "%s",
                    loader->scale, loader->scale == MAX_SCALE ? " and rounded" : "");
    scale_record(loader);
    if (!loader_finish(loader, error))
        return false;
    if (!loader->has_earlier || !loader->earlier)
        return true;
    scale_record(loader->earlier);
    return loader_finish(loader->earlier, error);
}

bool read_copy(const char *path, FILE *copy_or_null, struct loader *loader, struct error *error) {
    struct input input;
    struct error cause;
    const bool is_open =
        copy_or_null ? input_open_copy(&input, path, copy_or_null, &cause) : input_open(&input, path, &cause);
    format_reader *read = is_open ? choose(&input, &cause) : NULL;
    const bool done = read && read(&input, loader, &cause) && finish(&input, loader, &cause);
    input_close(&input);
    return done || fail(error, "%s: %s", input.name, cause.text);
}

bool read_any(const char *path, struct loader *loader, struct error *error) {
    return read_copy(path, NULL, loader, error);
}

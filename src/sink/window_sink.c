#include "sink/window_sink.h"

#include "base/text.h"
#include "options/file_pattern.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void remove_file(struct window_sink *window) {
    if (window->stream)
        unlink(window->path);
    jfr_stream_free(window->stream);
    window->stream = NULL;
    window->slices = 0;
}

static bool begin(struct sink *sink) {
    struct window_sink *window = (struct window_sink *)sink;
    window->ends_slice = false;
    return window->begins_slice = window->path != NULL;
}

static bool create_file(struct window_sink *window, struct error *error) {
    struct jfr_stream *stream = jfr_stream_new(window->path, &window->settings);
    if (stream ? jfr_stream_create_private(stream, error) : fail(error, "Cannot write %s", window->path))
        window->stream = stream;
    else
        jfr_stream_free(stream);
    return window->stream != NULL;
}

static bool begin_slice(struct window_sink *window, struct error *error) {
    window->begins_slice = false;
    if (!window->stream && !create_file(window, error))
        return false;
    const bool is_full = window->slices == COUNT_OF(window->starts);
    if (is_full)
        memmove(window->starts, window->starts + 1, --window->slices * sizeof *window->starts);
    window->starts[window->slices++] = jfr_stream_begin_profile(window->stream);
    return !is_full || jfr_stream_drop_before(window->stream, window->starts[0], error);
}

/* A file that has stopped growing would pass for the last window. The next slice tries a new one. */
static bool append(struct sink *sink, const struct profile *piece, bool is_last, struct error *error) {
    struct window_sink *window = (struct window_sink *)sink;
    bool added = !window->begins_slice || begin_slice(window, error);
    if (added && window->ends_slice)
        jfr_stream_cut(window->stream);
    added = added && jfr_stream_append(window->stream, piece, is_last, error);
    if (!added)
        remove_file(window);
    return added;
}

static void end_slice(struct sink *sink) {
    struct window_sink *window = (struct window_sink *)sink;
    window->ends_slice = true;
}

static void close_sink(struct sink *sink) {
    struct window_sink *window = (struct window_sink *)sink;
    remove_file(window);
    free(window->path);
    window->path = NULL;
}

struct window_sink window_sink_new(const struct report_settings *settings, const char *beside_or_null) {
    const char *beside =
        beside_or_null && !starts_with(beside_or_null, "/dev/") && !starts_with(beside_or_null, "/proc/")
            ? beside_or_null
            : "/tmp/";
    char *name = file_pattern_expand("sonde-window-%p-%t.jfr",
                                     &(struct pattern_values){.pid = getpid(), .time = time(NULL)}),
         *path = NULL;
    if (name && asprintf(&path, "%.*s%s", (int)(file_name_of(beside) - beside), beside, name) < 0)
        path = NULL;
    free(name);
    return (struct window_sink){
        {begin, append, .close = close_sink, .end_slice = end_slice, .pieces_make_file = true},
        {FORMAT_JFR, .tick_origin = settings->tick_origin, .jfr_omissions = settings->jfr_omissions,
         .include = settings->include, .exclude = settings->exclude},
        .path = path};
}

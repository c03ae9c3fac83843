/* Keeps a run's window in a JFR file, so that a process which is killed leaves it behind. Each slice is a
 * chunk. The file has a name that no later run would take, and is removed when the sink is closed. */
#pragma once
#include "format/jfr/file.h"
#include "profile/window.h"
#include "sink/sink.h"

struct window_sink {
    struct sink sink;
    struct report_settings settings;
    char *path;                          /* owned, or NULL */
    struct jfr_stream *stream;           /* owned; NULL until the first piece, and after a failure */
    uint64_t starts[EARLIER_SLICES + 1]; /* of the slices in the file, oldest first */
    unsigned slices;
    bool begins_slice, ends_slice; /* with the next piece */
};

/* The file is to lie beside the run's own, or in /tmp if there is none. It borrows the settings' patterns.
 * The path is NULL when memory runs out. */
struct window_sink window_sink_new(const struct report_settings *settings, const char *beside_or_null);

/* Lines of the form "[WARN] text". */
#pragma once
#include "base/bytes.h"
#include "base/descriptor.h"

enum log_level { LOG_TRACE, LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR, LOG_NONE, LOG_LEVEL_COUNT };
extern const char *const log_level_names[LOG_LEVEL_COUNT];

/* The lines go to `kept` or else to `path`, if either is set. */
struct log {
    enum log_level threshold;
    struct watched_descriptor descriptor;
    bool may_be_replaced; /* the program may reuse the descriptor; lines are then dropped */
    char *path;           /* opened anew for each line */
    struct bytes *kept;
};

#define LOG_TO_STDERR(level) (&(struct log){level, .descriptor.fd = STDERR_FILENO})

/* Writes regardless of the log level. It can be used as a writer's `flush`. */
bool log_write(void *log, const void *data, size_t size);

/* Allocates nothing unless the lines are kept, so that it can report a lack of memory. */
void log_line(const struct log *log, enum log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

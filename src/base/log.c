#include "base/log.h"

#include <stdarg.h>

const char *const log_level_names[LOG_LEVEL_COUNT] = {"TRACE", "DEBUG", "INFO", "WARN", "ERROR", "NONE"};

void log_line(const struct log *log, enum log_level level, const char *format, ...) {
    if (level < log->threshold)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(log->out, "[%s] ", log_level_names[level]);
    vfprintf(log->out, format, arguments);
    fputc('\n', log->out);
    fflush(log->out);
    va_end(arguments);
}

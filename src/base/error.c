#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(struct error *error, const char *format, ...) {
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    /* A long path is cut rather than the cause. */
    vsnprintf(error->text, sizeof error->text - strlen(": ") - strlen(cause), format, arguments);
    va_end(arguments);
    const size_t used = strlen(error->text);
    snprintf(error->text + used, sizeof error->text - used, ": %s", cause);
    return false;
}

bool fail_memory(struct error *error) {
    return fail(error, "Out of memory");
}

#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void fill(struct error *error, int code, const char *format,
                                                       va_list arguments) {
    error->code = code;
    vsnprintf(error->text, sizeof error->text, format, arguments);
}

bool fail_with(struct error *error, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, code, format, arguments);
    va_end(arguments);
    return false;
}

bool fail(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, ERROR_OTHER, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(struct error *error, const char *format, ...) {
    error->code = errno ? errno : ERROR_OTHER;
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    /* If the text is too long, a long path is shortened so that the cause stays. */
    vsnprintf(error->text, sizeof error->text - strlen(": ") - strlen(cause), format, arguments);
    va_end(arguments);
    const size_t used = strlen(error->text);
    snprintf(error->text + used, sizeof error->text - used, ": %s", cause);
    return false;
}

bool fail_memory(struct error *error) {
    return fail_with(error, ENOMEM, "Out of memory");
}

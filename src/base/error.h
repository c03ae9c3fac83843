/* A failure's cause, in words for the user. */
#pragma once
#include <stdbool.h>

struct error {
    char text[1024];
};

/* Each sets the text and returns false, so that `return fail(...)` ends a function. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Appends the description of errno. */
bool fail_errno(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool fail_memory(struct error *error);

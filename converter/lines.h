/* The lines of a text format. A stray one costs only itself, but a text that is mostly stray is refused. */
#pragma once
#include "base/cursor.h"
#include "converter/input.h"
#include "converter/loader.h"

#define FAULT_TOO_DEEP "makes its stack too deep"

/* Set the first two, and zero the rest. */
struct lines {
    struct input *input;
    struct loader *loader;
    const char *fault; /* a reader sets it to refuse the input; it follows "line N" */
    uint64_t used;     /* a reader counts those that added to a sample */
    uint64_t skipped;
    struct stray_line {
        uint64_t number;
        const char *reason;
    } first_skipped[5];
};

/* As input_line. NULL also after a fault. */
char *lines_next(struct lines *lines, size_t *size);

/* Counts a line as stray. The reason must last. */
void lines_skip(struct lines *lines, uint64_t number, const char *reason);

/* Likewise the present line, unless the reason is NULL. */
static inline void lines_skip_if(struct lines *lines, const char *reason) {
    if (reason)
        lines_skip(lines, lines->input->line_number, reason);
}

/* Warns of the stray lines, or fails. `format` follows "it is not". */
bool lines_finish(struct lines *lines, const char *format, struct error *error);

/* The whole lines that have been read and not yet taken, to tell a format by. */
struct cursor head_of(const struct input *input);

/* Takes the next of them, without the blanks at its end. */
bool head_next(struct cursor *head, struct cursor *line);

/* Likewise, as a string that is cut to fit. */
enum { HEAD_LINE_BYTES = 512 };
bool head_next_text(struct cursor *head, char text[HEAD_LINE_BYTES]);

/* Gives the end of the decimal digits at `text`. */
static inline const char *after_digits(const char *text) {
    while (*text >= '0' && *text <= '9')
        text++;
    return text;
}

static inline size_t indent_of(const char *line) {
    return strspn(line, " \t");
}

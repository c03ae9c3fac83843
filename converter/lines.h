/* Reads the lines of a text format. A line that does not fit the format, a stray line, is skipped. An input
 * in which most lines are stray is refused. */
#pragma once
#include "base/cursor.h"
#include "converter/digits.h"
#include "converter/input.h"
#include "converter/loader.h"

#define FAULT_TOO_DEEP "makes its stack too deep"

/* Set the first two, and zero the rest. */
struct lines {
    struct input *input;
    struct loader *loader;
    const char *fault; /* set by a reader to refuse the input; printed after "line N" */
    uint64_t used;     /* the reader's count of lines that added to a sample */
    uint64_t skipped;
    struct stray_line {
        uint64_t number;
        const char *reason;
    } first_skipped[5];
};

/* As input_line. NULL also after a fault. */
char *lines_next(struct lines *lines, size_t *size);

/* Counts a line as stray. The reason is not copied. */
void lines_skip(struct lines *lines, uint64_t number, const char *reason);

/* Counts the current line as stray, unless the reason is NULL. */
static inline void lines_skip_if(struct lines *lines, const char *reason) {
    if (reason)
        lines_skip(lines, lines->input->line_number, reason);
}

/* Warns about the stray lines, or fails. In the error, `format` follows "it is not". */
bool lines_finish(struct lines *lines, const char *format, struct error *error);

/* The complete lines that are read but not yet consumed, from which the format is detected. */
struct cursor head_of(const struct input *input);

/* Removes the next line from the head, and strips its trailing blanks. */
bool head_next(struct cursor *head, struct cursor *line);

/* Like head_next, but copies the line as a string, truncated to fit. */
enum { HEAD_LINE_BYTES = 512 };
bool head_next_text(struct cursor *head, char text[HEAD_LINE_BYTES]);

static inline size_t indent_of(const char *line) {
    return strspn(line, " \t");
}

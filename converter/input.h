/* A file or standard input, with gzip undone, and a line of progress on a terminal. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

#include <stdio.h>
#include <string.h>

struct input {
    const char *name;  /* borrowed */
    uint8_t *at, *end; /* what has been read and not yet taken */
    uint64_t line_number;
    bool is_all_read;
    bool failed; /* for `failure`; what came before that can still be taken */
    struct error failure;

    enum { UTF16_NONE, UTF16_LITTLE, UTF16_BIG } utf16;
    uint32_t high_surrogate; /* that waits for its other half */
    bool crs_end_lines;

    int fd;
    struct gzFile_s *gzip;
    uint8_t *buffer;
    FILE *spool;
    uint64_t size, next_progress;
    bool shows_progress;
};

/* "-" is standard input. The first bytes are read, to tell the format by. Call input_close either way. */
bool input_open(struct input *input, const char *path, struct error *error);
void input_close(struct input *input);

/* A pipe can be read only once. This gives a temporary file with all of it, for the caller to close, or NULL.
 */
bool input_is_pipe(const char *path);
FILE *input_copy(const char *path, struct error *error);

/* As input_open, but from the start of such a copy. */
bool input_open_copy(struct input *input, const char *path, FILE *copy, struct error *error);

/* Call before anything is taken. From then on, UTF-16 comes as UTF-8, and lines that end in CR end in LF. The
 * byte order mark is dropped, and the first line is read whole. */
void input_begin_text(struct input *input);

/* The next line, without its ending or the blanks before that. It ends in NUL, and is borrowed until the next
 * call. NULL at the end, or once it has failed. */
char *input_line(struct input *input, size_t *size);

/* Appends all that is left. */
bool input_rest(struct input *input, struct bytes *out, struct error *error);

/* A descriptor to read at any offset, borrowed, or -1. A pipe or a gzip file is copied to a temporary one. */
int input_as_file(struct input *input, uint64_t *size, struct error *error);

void input_show_progress(struct input *input, uint64_t done);
void input_clear_progress(struct input *input);

static inline size_t input_left(const struct input *input) {
    return (size_t)(input->end - input->at);
}

static inline bool input_begins(const struct input *input, const char *bytes, size_t size) {
    return input_left(input) >= size && memcmp(input->at, bytes, size) == 0;
}

/* Whether the text is in what has been read and not yet taken. */
static inline bool input_shows(const struct input *input, const char *text) {
    return memmem(input->at, input_left(input), text, strlen(text)) != NULL;
}

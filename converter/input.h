/* Reads a file or standard input, decompresses gzip, and shows progress on a terminal. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

#include <stdio.h>
#include <string.h>

struct input {
    const char *name;  /* borrowed */
    uint8_t *at, *end; /* the bytes that are read but not yet consumed */
    uint64_t line_number;
    bool is_all_read;
    bool failed; /* see `failure`; earlier bytes can still be consumed */
    struct error failure;

    enum { UTF16_NONE, UTF16_LITTLE, UTF16_BIG } utf16;
    uint32_t high_surrogate; /* of a UTF-16 pair whose second half is not read yet */
    bool crs_end_lines;

    int fd;
    struct gzFile_s *gzip;
    uint8_t *buffer;
    FILE *spool;
    uint64_t size, next_progress;
    bool shows_progress;
};

/* "-" means standard input. Reads the first bytes, from which the format is detected. Call input_close
 * afterwards, also on failure. */
bool input_open(struct input *input, const char *path, struct error *error);
void input_close(struct input *input);

/* A pipe can be read only once. input_copy returns a temporary file with all of its content, for the caller
 * to close, or NULL. */
bool input_is_pipe(const char *path);
FILE *input_copy(const char *path, struct error *error);

/* As input_open, but from the start of such a copy. */
bool input_open_copy(struct input *input, const char *path, FILE *copy, struct error *error);

/* Call before consuming any bytes. From then on, UTF-16 is converted to UTF-8, and CR line endings to LF. The
 * byte order mark is dropped, and the whole first line is read. */
void input_begin_text(struct input *input);

/* Returns the next line, without its ending and trailing blanks. It ends in NUL, and is valid until the next
 * call. Returns NULL at the end of the input, or after a failure. */
char *input_line(struct input *input, size_t *size);

/* Appends all that is left. */
bool input_rest(struct input *input, struct bytes *out, struct error *error);

/* Returns a borrowed descriptor that can be read at any offset, or -1. A pipe or a gzip file is first copied
 * to a temporary file. */
int input_as_file(struct input *input, uint64_t *size, struct error *error);

void input_show_progress(struct input *input, uint64_t done);
void input_clear_progress(struct input *input);

static inline size_t input_left(const struct input *input) {
    return (size_t)(input->end - input->at);
}

static inline bool input_begins(const struct input *input, const char *bytes, size_t size) {
    return input_left(input) >= size && memcmp(input->at, bytes, size) == 0;
}

/* Whether the text occurs in the bytes that are read but not yet consumed. */
static inline bool input_shows(const struct input *input, const char *text) {
    return memmem(input->at, input_left(input), text, strlen(text)) != NULL;
}

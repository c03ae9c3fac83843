/* A file or standard input, with gzip undone, and a line of progress on a terminal. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

#include <stdio.h>

struct input {
    const char *name;  /* borrowed */
    uint8_t *at, *end; /* what has been read and not yet taken */
    uint64_t line_number;
    bool failed; /* for `failure`; what came before that can still be taken */
    struct error failure;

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

/* The next line, without its ending or the blanks before that. It ends in NUL, and is borrowed until the next
 * call. NULL at the end, or once it has failed. */
char *input_line(struct input *input, size_t *size);

/* Appends all that is left. */
bool input_rest(struct input *input, struct bytes *out, struct error *error);

/* A descriptor to read at any offset, borrowed, or -1. A pipe or a gzip file is copied to a temporary one. */
int input_as_file(struct input *input, uint64_t *size, struct error *error);

void input_show_progress(struct input *input, uint64_t done);
void input_clear_progress(struct input *input);

/* An output file that replaces an older one only once it is completely written. */
#pragma once
#include "base/error.h"

#include <stdio.h>

struct output {
    FILE *stream;
    char *path; /* where the data ends up */
    int folder;
    char *temporary; /* in that folder; NULL when written in place, as a device or pipe is */
};

/* Proves that the path can be written, and leaves no trace. */
bool output_check(const char *path, struct error *error);

/* A NULL path is standard output. After success, call output_commit or output_discard. */
bool output_open(struct output *output, const char *path, struct error *error);

/* Reports any write that failed since output_open. */
bool output_commit(struct output *output, struct error *error);
void output_discard(struct output *output);

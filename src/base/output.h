/* An output file that replaces an older one only once it is completely written. */
#pragma once
#include "base/error.h"
#include "base/writer.h"

struct output {
    struct writer writer;
    int fd;
    char *path; /* where the data ends up */
    int folder;
    char *temporary; /* in that folder; NULL when written in place, as a device or pipe is */
};

/* Checks that the path can be written, without leaving a file behind. */
bool output_check(const char *path, struct error *error);

/* A NULL path is standard output. After success, call output_commit or output_discard. */
bool output_open(struct output *output, const char *path, struct error *error);

/* Reports any write that failed since output_open. */
bool output_commit(struct output *output, struct error *error);
void output_discard(struct output *output);

/* Opens an output file so that another user cannot choose where root writes. Root follows another user's link
 * only if that user owns its target, and otherwise fails with ELOOP. For other users this is a plain open.
 * New files get mode 0666. */
int safe_open(const char *path, int flags);

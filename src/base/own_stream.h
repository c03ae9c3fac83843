/* Streams that a forked child leaves alone. Its exit flushes every stream it has inherited: with a plain one,
 * that writes the buffer into our file a second time, or moves the place that we are reading from. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

struct sink {
    void *context;
    bool (*write)(void *context, const char *data, size_t size); /* all of it, or false with errno set */
    bool (*close_or_null)(void *context);
};

/* Only fclose reports a failed write, with its errno. NULL if memory runs out; the sink is then not closed.
 */
FILE *own_stream_into(struct sink sink);

/* Each takes the descriptor, which may be -1 from a failed open. NULL with errno set. */
FILE *own_stream_writing(int fd);
FILE *own_stream_reading(int fd);

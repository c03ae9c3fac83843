/* Streams that the program's exit and fflush(NULL) leave alone. A forked child's exit would write a plain
 * one's buffer into our file again, or move the place that we read from. The process's own would race with
 * the writer. Opening one takes the lock of libc's list of streams, so hold no stream's lock meanwhile. */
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

/* Buffered output. The agent uses this in place of stdio, whose streams the program's exit and fflush(NULL)
 * would also write, in a forked child too. Not thread-safe. */
#pragma once
#include "base/bytes.h"

#include <locale.h>
#include <string.h>

/* A zero-initialised writer collects its output in memory; finish it with writer_take_text. A writer with
 * `flush` passes its output on; finish it with writer_close. Only those two functions report a failure. */
struct writer {
    /* Writes every byte, or returns false with errno set. */
    bool (*flush)(void *context, const void *data, size_t size);
    void *context;
    struct bytes buffer;
    int failure; /* the first errno */
};

/* Borrows the descriptor. */
struct writer writer_to_descriptor(int fd);

void writer_add(struct writer *writer, const void *data, size_t size);
void writer_printf(struct writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline void writer_add_text(struct writer *writer, const char *text) {
    writer_add(writer, text, strlen(text));
}

static inline void writer_add_char(struct writer *writer, int byte) {
    writer_add(writer, &(char){(char)byte}, 1);
}

/* False, with errno set, if any of the output was lost. */
bool writer_close(struct writer *writer);

/* For the caller to free, or NULL if memory ran out. `buffer.size` stays, and leaves out the final NUL. */
static inline char *writer_take_text(struct writer *writer) {
    return bytes_as_text(&writer->buffer);
}

/* Makes this thread print 1.5 with a point for a while, whatever locale the application chose. Returns what
 * to pass to plain_numbers_end. If memory runs out, the locale stays as it is. */
static inline locale_t plain_numbers_begin(void) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    return plain ? uselocale(plain) : NULL;
}

static inline void plain_numbers_end(locale_t earlier) {
    if (earlier)
        freelocale(uselocale(earlier));
}

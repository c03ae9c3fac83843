#include "base/own_stream.h"

#include "base/descriptor.h"

#include <stdint.h>
#include <stdlib.h>

/* glibc's, and part of its ABI since 2.0. For musl, which lacks it, see agent/musl/streams.h. */
void _IO_un_link(FILE *stream) __attribute__((weak)); // NOLINT(bugprone-reserved-identifier,cert-dcl*)

static FILE *open_unlisted(void *cookie, const char *mode, cookie_io_functions_t functions) {
    FILE *stream = fopencookie(cookie, mode, functions);
    if (stream && _IO_un_link)
        _IO_un_link(stream);
    return stream;
}

struct outlet {
    struct sink sink;
    pid_t owner;
    int failure; /* the first errno */
};

/* A child that flushes an inherited stream writes nothing, and after vfork has emptied the owner's buffer.
 * It always claims success, since glibc wants 0 for a failure and musl wants -1. */
static ssize_t write_as_owner(void *cookie, const char *data, size_t size) {
    struct outlet *outlet = cookie;
    if (size && getpid() != outlet->owner)
        outlet->failure = EIO;
    else if (size && !outlet->sink.write(outlet->sink.context, data, size) && !outlet->failure)
        outlet->failure = errno;
    return (ssize_t)size;
}

static int close_outlet(void *cookie) {
    const struct outlet outlet = *(struct outlet *)cookie;
    free(cookie);
    const bool closed = !outlet.sink.close_or_null || outlet.sink.close_or_null(outlet.sink.context);
    if (outlet.failure)
        errno = outlet.failure;
    return closed && !outlet.failure ? 0 : EOF;
}

FILE *own_stream_into(struct sink sink) {
    struct outlet *outlet = malloc(sizeof *outlet);
    if (!outlet)
        return NULL;
    *outlet = (struct outlet){.sink = sink, .owner = getpid()};
    FILE *stream =
        open_unlisted(outlet, "w", (cookie_io_functions_t){.write = write_as_owner, .close = close_outlet});
    if (!stream)
        free(outlet);
    return stream;
}

static int descriptor_in(const void *context) {
    return (int)(intptr_t)context;
}

static bool write_all(void *context, const char *data, size_t size) {
    return write_whole(descriptor_in(context), data, size);
}

static bool close_written(void *context) {
    return close(descriptor_in(context)) == 0;
}

FILE *own_stream_writing(int fd) {
    FILE *stream =
        fd < 0 ? NULL : own_stream_into((struct sink){(void *)(intptr_t)fd, write_all, close_written});
    if (!stream && fd >= 0)
        close_keeping_errno(fd);
    return stream;
}

static ssize_t read_some(void *context, char *data, size_t size) {
    return read(descriptor_in(context), data, size);
}

static int close_read(void *context) {
    return close(descriptor_in(context));
}

/* It has no way to seek. */
FILE *own_stream_reading(int fd) {
    FILE *stream = fd < 0 ? NULL
                          : open_unlisted((void *)(intptr_t)fd, "r",
                                          (cookie_io_functions_t){.read = read_some, .close = close_read});
    if (!stream && fd >= 0)
        close_keeping_errno(fd);
    return stream;
}

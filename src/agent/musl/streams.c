#include "agent/musl/streams.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "base/watcher.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* It either reads or writes. Only writers may share one. */
struct stream {
    void *cookie;
    cookie_io_functions_t functions;
    pthread_mutex_t lock;
    _Atomic int failure; /* an errno */
    size_t taken, filled;
    char buffer[4096];
};

static struct stream *stream_of(FILE *file) {
    return (void *)file;
}

static bool is_programs(const FILE *file) {
    return file == stdout || file == stderr;
}

/* Our threads write past the program's streams, so as to hold no lock of theirs. */
static bool on_own_thread(void) {
    return watcher_has_thread(gettid());
}

FILE *wrap_fopencookie(void *cookie, const char *mode, cookie_io_functions_t functions) {
    (void)mode;
    struct stream *stream = malloc(sizeof *stream);
    if (stream)
        *stream = (struct stream){cookie, functions, .lock = PTHREAD_MUTEX_INITIALIZER};
    return (void *)stream;
}

/* An own stream takes all that it is given, and tells of a failure when it is closed. */
static void drain(struct stream *stream) {
    stream->functions.write(stream->cookie, stream->buffer, stream->filled);
    stream->filled = 0;
}

int wrap_fflush(FILE *file) {
    if (is_programs(file))
        return on_own_thread() ? 0 : libc_fflush(file);
    struct stream *stream = stream_of(file);
    pthread_mutex_lock(&stream->lock);
    if (stream->functions.write)
        drain(stream);
    pthread_mutex_unlock(&stream->lock);
    return 0;
}

int wrap_ferror(FILE *file) {
    return is_programs(file) ? !on_own_thread() && libc_ferror(file) : stream_of(file)->failure;
}

int wrap_fclose(FILE *file) {
    struct stream *stream = stream_of(file);
    wrap_fflush(file);
    const bool closed = stream->functions.close(stream->cookie) == 0;
    const int failure = stream->failure;
    free(stream);
    if (failure)
        errno = failure;
    return closed && !failure ? 0 : EOF;
}

static bool put(FILE *file, const char *data, size_t size) {
    if (is_programs(file))
        return on_own_thread() ? write_whole(file == stdout ? STDOUT_FILENO : STDERR_FILENO, data, size)
                               : libc_fwrite(data, 1, size, file) == size;
    struct stream *stream = stream_of(file);
    pthread_mutex_lock(&stream->lock);
    if (size > sizeof stream->buffer - stream->filled)
        drain(stream);
    if (size > sizeof stream->buffer) {
        stream->functions.write(stream->cookie, data, size);
    } else if (size) {
        memcpy(stream->buffer + stream->filled, data, size);
        stream->filled += size;
    }
    pthread_mutex_unlock(&stream->lock);
    return true;
}

size_t wrap_fwrite(const void *data, size_t size, size_t count, FILE *file) {
    return put(file, data, size * count) ? count : 0;
}

int wrap_fputs(const char *text, FILE *file) {
    return put(file, text, strlen(text)) ? 0 : EOF;
}

int wrap_fputc(int byte, FILE *file) {
    return put(file, &(char){(char)byte}, 1) ? (unsigned char)byte : EOF;
}

/* An error's text needs no heap, since it may say that there is none. */
__attribute__((format(printf, 2, 0))) int wrap_vfprintf(FILE *file, const char *format, va_list arguments) {
    char brief[sizeof(struct error)], *text = brief;
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(brief, sizeof brief, format, arguments);
    if (size >= (int)sizeof brief)
        size = vasprintf(&text, format, again);
    va_end(again);
    if (size < 0) {
        if (!is_programs(file))
            stream_of(file)->failure = errno;
        return EOF;
    }
    const bool written = put(file, text, (size_t)size);
    if (text != brief)
        free(text);
    return written ? size : EOF;
}

__attribute__((format(printf, 2, 3))) int wrap_fprintf(FILE *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int size = wrap_vfprintf(file, format, arguments);
    va_end(arguments);
    return size;
}

static bool take_byte(struct stream *stream, char *byte) {
    if (stream->taken == stream->filled) {
        const ssize_t got = stream->functions.read(stream->cookie, stream->buffer, sizeof stream->buffer);
        if (got < 0)
            stream->failure = errno;
        if (got <= 0)
            return false;
        stream->taken = 0;
        stream->filled = (size_t)got;
    }
    *byte = stream->buffer[stream->taken++];
    return true;
}

size_t wrap_fread(void *data, size_t size, size_t count, FILE *file) {
    size_t got = 0;
    while (got < size * count && take_byte(stream_of(file), (char *)data + got))
        got++;
    return size ? got / size : 0;
}

/* Appends to the `size` bytes of a line until it ends or the room does. Gives the new size. */
static size_t take_line(FILE *file, char *line, size_t size, size_t room) {
    while (size + 1 < room && take_byte(stream_of(file), &line[size]) && line[size++] != '\n') {
    }
    line[size] = '\0';
    return size;
}

char *wrap_fgets(char *line, int room, FILE *file) {
    return take_line(file, line, 0, (size_t)room) && !stream_of(file)->failure ? line : NULL;
}

ssize_t wrap_getline(char **line, size_t *room, FILE *file) {
    size_t size = 0;
    do {
        if (size + 1 >= *room) {
            char *grown = realloc(*line, 2 * *room + 128);
            if (!grown) {
                stream_of(file)->failure = ENOMEM;
                return -1;
            }
            *line = grown;
            *room = 2 * *room + 128;
        }
        size = take_line(file, *line, size, *room);
    } while (size + 1 == *room && (*line)[size - 1] != '\n');
    return size && !stream_of(file)->failure ? (ssize_t)size : -1;
}

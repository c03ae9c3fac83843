#include "format/gzip.h"

#include "base/own_stream.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

struct gzip {
    z_stream stream;
    FILE *out;
    unsigned char buffer[1 << 14];
};

static void drain(struct gzip *gzip, int flush) {
    do {
        gzip->stream.next_out = gzip->buffer;
        gzip->stream.avail_out = sizeof gzip->buffer;
        deflate(&gzip->stream, flush);
        fwrite(gzip->buffer, 1, sizeof gzip->buffer - gzip->stream.avail_out, gzip->out);
    } while (gzip->stream.avail_out == 0);
}

static bool write_some(void *cookie, const char *data, size_t size) {
    enum { MOST_AT_ONCE = 1 << 30 };
    struct gzip *gzip = cookie;
    for (size_t done = 0; done < size; done += MOST_AT_ONCE) {
        gzip->stream.next_in = (const unsigned char *)data + done;
        gzip->stream.avail_in = size - done < MOST_AT_ONCE ? (uInt)(size - done) : MOST_AT_ONCE;
        drain(gzip, Z_NO_FLUSH);
    }
    return true;
}

static bool finish(void *cookie) {
    struct gzip *gzip = cookie;
    drain(gzip, Z_FINISH);
    deflateEnd(&gzip->stream);
    free(gzip);
    return true;
}

FILE *gzip_onto(FILE *out) {
    enum { WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
    struct gzip *gzip = calloc(1, sizeof *gzip);
    if (!gzip)
        return NULL;
    gzip->out = out;
    const int status = deflateInit2(&gzip->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                    MAX_WBITS + WITH_GZIP_HEADER, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    FILE *stream = status == Z_OK ? own_stream_into((struct sink){gzip, write_some, finish}) : NULL;
    if (!stream) {
        deflateEnd(&gzip->stream);
        free(gzip);
    }
    return stream;
}

#include "format/gzip.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

struct gzip {
    z_stream stream;
    struct writer *out;
    unsigned char buffer[1 << 14];
};

static void drain(struct gzip *gzip, int flush) {
    do {
        gzip->stream.next_out = gzip->buffer;
        gzip->stream.avail_out = sizeof gzip->buffer;
        deflate(&gzip->stream, flush);
        writer_add(gzip->out, gzip->buffer, sizeof gzip->buffer - gzip->stream.avail_out);
    } while (gzip->stream.avail_out == 0);
}

static bool write_some(void *context, const void *data, size_t size) {
    enum { MOST_AT_ONCE = 1 << 30 };
    struct gzip *gzip = context;
    for (size_t done = 0; done < size; done += MOST_AT_ONCE) {
        gzip->stream.next_in = (const unsigned char *)data + done;
        gzip->stream.avail_in = size - done < MOST_AT_ONCE ? (uInt)(size - done) : MOST_AT_ONCE;
        drain(gzip, Z_NO_FLUSH);
    }
    return true;
}

bool gzip_begin(struct writer *plain, struct writer *out) {
    enum { WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
    struct gzip *gzip = calloc(1, sizeof *gzip);
    if (!gzip || deflateInit2(&gzip->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
                              MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
        free(gzip);
        return false;
    }
    gzip->out = out;
    *plain = (struct writer){.flush = write_some, .context = gzip};
    return true;
}

bool gzip_end(struct writer *plain) {
    struct gzip *gzip = plain->context;
    const bool complete = writer_close(plain);
    drain(gzip, Z_FINISH);
    deflateEnd(&gzip->stream);
    free(gzip);
    return complete;
}

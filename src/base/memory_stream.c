#include "base/memory_stream.h"

#include "base/own_stream.h"

static bool append(void *bytes, const char *data, size_t size) {
    bytes_add(bytes, data, size);
    return true; /* a failure stays in the bytes */
}

FILE *memory_stream_open(struct bytes *bytes) {
    return own_stream_into((struct sink){.context = bytes, .write = append});
}

char *memory_stream_close(FILE *stream_or_null, struct bytes *bytes) {
    bytes->out_of_memory |= !stream_or_null || fclose(stream_or_null) != 0;
    return bytes_as_text(bytes);
}

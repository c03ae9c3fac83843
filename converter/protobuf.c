/* Distinguishes pprof from OTLP. Neither has a magic number. */
#include "converter/proto_tables.h"
#include "converter/readers.h"

#include <stdlib.h>

static bool is_binary(const struct input *input, size_t head) {
    for (size_t i = 0; i < input_left(input) && i < head; i++)
        if (input->at[i] < '\t')
            return true;
    return false;
}

static bool begins_as_pprof(struct cursor message) {
    enum { ENOUGH = 8, LAST_FIELD = 15 };
    struct proto_field field = {.id = 1};
    for (unsigned i = 0; i < ENOUGH && cursor_left(&message); i++)
        if (!proto_next(&message, &field) || !field.id || field.id > LAST_FIELD)
            return i >= 2 && message.failed;
    return true;
}

/* OTLP has fields 1 and 2 only, each of which begins with a message. The last may go on past the end. */
static bool fits_otlp(struct cursor message) {
    bool has_resource = false;
    for (unsigned fields = 0; cursor_left(&message); fields++) {
        const uint64_t tag = cursor_varint(&message), size = cursor_varint(&message);
        if ((tag != (1 << 3 | PROTO_SIZED) && tag != (2 << 3 | PROTO_SIZED)) || !cursor_left(&message) ||
            (size && (*message.at & 7) != PROTO_SIZED))
            return false;
        if (size > cursor_left(&message))
            return has_resource || fields < 2;
        has_resource |= tag >> 3 == 1;
        cursor_take(&message, size);
    }
    return true;
}

bool looks_like_protobuf(const struct input *input) {
    enum { HEAD_OF_PPROF = 256, HEAD_OF_OTLP = 4096 }; /* OTLP may begin with long attributes */
    const struct cursor head = {input->at, input->end, false};
    return (is_binary(input, HEAD_OF_PPROF) && begins_as_pprof(head)) ||
           (is_binary(input, HEAD_OF_OTLP) && fits_otlp(head));
}

bool read_protobuf(struct input *input, struct loader *loader, struct error *error) {
    struct bytes file = {0};
    bool done = input_rest(input, &file, error);
    if (done) {
        const struct cursor message = {file.data, file.data + file.size, false};
        done = fits_otlp(message) ? read_otlp(message, loader, error) : read_pprof(message, loader, error);
    }
    free(file.data);
    return done;
}

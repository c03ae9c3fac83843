/* Protocol Buffers' encoding. Field 0 stands for one that this message does not have, and is left out. */
#pragma once
#include "base/bytes.h"
#include "base/cursor.h"

#include <endian.h>
#include <string.h>

enum proto_wire { PROTO_VARINT, PROTO_FIXED64, PROTO_SIZED, PROTO_FIXED32 = 5 };

static inline void proto_add_tag(struct bytes *out, unsigned field, enum proto_wire wire) {
    bytes_add_varint(out, field << 3 | wire);
}

/* Our numbers go into signed fields. */
static inline void proto_add_element(struct bytes *out, uint64_t number) {
    bytes_add_varint(out, number > INT64_MAX ? INT64_MAX : number);
}

/* Zero is the default, and is left out. */
static inline void proto_add_number(struct bytes *out, unsigned field, uint64_t number) {
    if (!field || !number)
        return;
    proto_add_tag(out, field, PROTO_VARINT);
    proto_add_element(out, number);
}

static inline void proto_add_fixed_element(struct bytes *out, uint64_t number) {
    const uint64_t little = htole64(number);
    bytes_add(out, &little, sizeof little);
}

static inline void proto_add_bytes(struct bytes *out, unsigned field, const void *data, size_t size) {
    proto_add_tag(out, field, PROTO_SIZED);
    bytes_add_varint(out, size);
    bytes_add(out, data, size);
}

static inline void proto_add_text(struct bytes *out, unsigned field, const char *text) {
    proto_add_bytes(out, field, text, strlen(text));
}

/* Begins a message or a packed list. Returns the position to pass to proto_end. */
static inline size_t proto_begin(struct bytes *out, unsigned field) {
    proto_add_tag(out, field, PROTO_SIZED);
    return out->size;
}

static inline void proto_end(struct bytes *out, size_t start) {
    bytes_insert_varint(out, start, out->size - start);
}

/* A field that has been read. */
struct proto_field {
    uint64_t id, number;
    struct cursor body; /* of a sized field; a varint's own bytes, so that either reads as a packed list */
};

/* False at the end, and if the message fails. */
static inline bool proto_next(struct cursor *message, struct proto_field *field) {
    if (!cursor_left(message))
        return false;
    const uint64_t tag = cursor_varint(message), wire = tag & 7;
    *field = (struct proto_field){.id = tag >> 3, .body = *message};
    if (wire == PROTO_VARINT) {
        field->number = cursor_varint(message);
        field->body.end = message->at;
    } else if (wire == PROTO_SIZED) {
        field->body = cursor_take(message, cursor_varint(message));
    } else if (wire == PROTO_FIXED64 || wire == PROTO_FIXED32) {
        field->body = cursor_take(message, wire == PROTO_FIXED64 ? 8 : 4);
    } else {
        cursor_fail(message);
    }
    return !message->failed;
}

/* 0 if the message has no such field. */
static inline uint64_t proto_number(struct cursor message, unsigned id) {
    uint64_t number = 0;
    for (struct proto_field field; proto_next(&message, &field);)
        number = field.id == id ? field.number : number;
    return number;
}

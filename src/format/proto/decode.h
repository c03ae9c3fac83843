/* Reads Protocol Buffers. */
#pragma once
#include "base/cursor.h"
#include "format/proto/encode.h"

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

#include "base/bytes.h"
#include "base/text.h"
#include "converter/bounds.h"
#include "converter/jfr/types.h"
#include "format/jfr/schema.h"

#include <endian.h>
#include <stdlib.h>

/* Surrogates are written as in the JVM's modified UTF-8, which the string table accepts. */
static uint32_t read_characters(struct cursor *cursor, bool wide, struct strings *strings) {
    struct bytes text = {0};
    for (uint32_t left = cursor_count(cursor); left; left--) {
        const uint16_t unit = (uint16_t)(wide ? jfr_number(cursor) : cursor_byte(cursor));
        char bytes[MAX_CHARACTER_BYTES];
        if (strings)
            bytes_add(&text, bytes, (size_t)(text_put_character(bytes, unit) - bytes));
    }
    const uint32_t id = strings ? strings_add_bytes(strings, (const char *)text.data, text.size) : 0;
    free(text.data);
    return id;
}

uint32_t jfr_string(struct cursor *cursor, struct strings *strings, uint64_t *key) {
    const uint8_t encoding = cursor_byte(cursor);
    *key = encoding == JFR_POOLED ? jfr_number(cursor) : 0;
    if (encoding == JFR_CHARS || encoding == JFR_LATIN1)
        return read_characters(cursor, encoding == JFR_CHARS, strings);
    if (encoding > JFR_LATIN1)
        cursor_fail(cursor);
    const struct cursor text = cursor_take(cursor, encoding == JFR_UTF8 ? jfr_number(cursor) : 0);
    return strings ? strings_add_bytes(strings, (const char *)text.at, cursor_left(&text)) : 0;
}

static void skip_numbers(struct cursor *cursor, uint64_t count) {
    enum { LONGEST = 9 };
    const uint8_t *at = cursor->at;
    /* Skips eight bytes at a time while more than eight numbers are left. A number that ends within those
     * bytes is shorter than LONGEST, so its last byte has the top bit clear. */
    for (uint64_t ends; count > sizeof ends && (size_t)(cursor->end - at) >= sizeof ends;) {
        memcpy(&ends, at, sizeof ends);
        ends = ~le64toh(ends) >> 7 & UINT64_C(0x0101010101010101);
        if (!ends)
            break;
        count -= ends * UINT64_C(0x0101010101010101) >> 56;
        at += (size_t)(63 - __builtin_clzll(ends)) / 8 + 1;
    }
    for (unsigned size = 1; count && at < cursor->end; size++) {
        const bool is_last = *at++ < 0x80 || size == LONGEST;
        count -= is_last;
        size = is_last ? 0 : size;
    }
    cursor->at = at;
    cursor->failed |= count != 0;
}

/* Every value takes at least a byte, so the time is bounded by the size and the nesting. */
static uint64_t read_nested(const struct chunk_types *types, const struct chunk_type *type,
                            struct cursor *cursor, struct record *record, unsigned depth) {
    uint64_t number = 0;
    if (type->shape == SHAPE_NUMBER)
        return jfr_number(cursor);
    if (type->shape == SHAPE_BYTE)
        return cursor_byte(cursor);
    if (type->shape == SHAPE_STRING)
        jfr_string(cursor, NULL, &number);
    else if (type->shape != SHAPE_RECORD)
        cursor_take(cursor, type->shape == SHAPE_FLOAT ? sizeof(float) : sizeof(double));
    else if (!type->field_count || depth > MAX_NESTING)
        cursor_fail(cursor);
    for (uint32_t i = 0; type->shape == SHAPE_RECORD && i < type->field_count && !cursor->failed; i++) {
        const struct chunk_field *field = &types->fields.items[type->first_field + i];
        const uint8_t *at = cursor->at;
        const struct chunk_type *inner = &types->list.items[field->type];
        uint32_t left = field->is_list ? cursor_count(cursor) : 1;
        if (inner->only_numbers && !field->is_pooled)
            skip_numbers(cursor, (uint64_t)left * inner->field_count);
        else
            for (; left && !cursor->failed; left--)
                number = field->is_pooled ? jfr_number(cursor)
                                          : read_nested(types, inner, cursor, NULL, depth + 1);
        if (record) {
            record->present |= UINT64_C(1) << field->role;
            record->slots[field->role] = (struct slot){field, at, number};
        }
    }
    return 0;
}

void value_read(const struct chunk_types *types, const struct chunk_type *type, struct cursor *cursor,
                struct record *record) {
    if (record) {
        record->present = 0;
        record->end = cursor->end;
    }
    if (!record && type->only_numbers)
        skip_numbers(cursor, type->field_count);
    else
        read_nested(types, type, cursor, record, 0);
}

/* Reads binary input. Running past the end gives zeros and is remembered, so check once, afterwards. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline size_t cursor_left(const struct cursor *cursor) {
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor) {
    *cursor = (struct cursor){cursor->end, cursor->end, true};
}

static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size) {
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return *cursor;
    }
    cursor->at += size;
    return (struct cursor){cursor->at - size, cursor->at, false};
}

static inline uint8_t cursor_byte(struct cursor *cursor) {
    cursor->failed |= cursor->at == cursor->end;
    return cursor->at == cursor->end ? 0 : *cursor->at++;
}

/* Reads a varint: seven bits from each byte, lowest first, but all eight from the byte that starts at bit
 * `last`. */
static inline uint64_t cursor_number(struct cursor *cursor, unsigned last) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint64_t byte = cursor_byte(cursor);
        if (byte < 0x80 || shift == last)
            return number | byte << shift;
        number |= (byte & 0x7f) << shift;
    }
}

static inline uint64_t cursor_varint(struct cursor *cursor) {
    return cursor_number(cursor, 63);
}

/* Reads a count of items that each take at least one byte, and fails if too few bytes are left. */
static inline uint32_t cursor_count(struct cursor *cursor) {
    const uint64_t count = cursor_varint(cursor);
    if (count <= cursor_left(cursor))
        return (uint32_t)count;
    cursor_fail(cursor);
    return 0;
}

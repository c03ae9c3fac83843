/* Reads DWARF's number encodings from memory that may be corrupt or vanish. Signal-safe. */
#pragma once
#include "sigsafe/peek.h"

/* Reading past `end` yields zeros; check at <= end afterwards. */
struct dwarf_cursor {
    uintptr_t at, end;
};

static inline uint64_t next_fixed(struct dwarf_cursor *cursor, size_t size) {
    uint64_t value = 0;
    if (cursor->at + size <= cursor->end)
        peek_copy(&value, cursor->at, size);
    cursor->at += size;
    return value;
}

static inline int64_t next_fixed_signed(struct dwarf_cursor *cursor, size_t size) {
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((next_fixed(cursor, size) ^ sign) - sign);
}

static inline uint8_t next_byte(struct dwarf_cursor *cursor) {
    const uintptr_t at = cursor->at++;
    return at < cursor->end ? peek8(at) : 0;
}

static inline uint64_t next_leb(struct dwarf_cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = next_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 64);
    return is_signed && shift < 64 && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

static inline uint64_t next_uleb(struct dwarf_cursor *cursor) {
    return next_leb(cursor, false);
}

/* The value comes as two's complement, so that arithmetic on a corrupt one merely wraps. */
static inline uint64_t next_sleb(struct dwarf_cursor *cursor) {
    return next_leb(cursor, true);
}

/* Consumes a length and that many bytes, and returns a cursor over them. */
static inline struct dwarf_cursor next_block(struct dwarf_cursor *cursor) {
    const uint32_t size = (uint32_t)next_uleb(cursor);
    const struct dwarf_cursor block = {cursor->at, cursor->at + size};
    cursor->at = block.end;
    return block.end <= cursor->end ? block : (struct dwarf_cursor){0, 0};
}

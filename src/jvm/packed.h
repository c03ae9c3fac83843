/* HotSpot's compressed integers, as in debug scopes and line tables. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/layout.h"

/* Reads one, and moves `at` past it. */
static inline uint32_t packed_read(const struct layout *layout, uintptr_t *at) {
    const uint32_t excluded = layout->release >= 20; /* JDK-8292758 keeps the byte 0 out of the stream */
    uint32_t value = 0;
    for (unsigned shift = 0; shift <= 24; shift += 6) {
        const uint8_t byte = peek8((*at)++);
        value += (byte - excluded) << shift;
        if (byte < 192)
            break;
    }
    return value;
}

/* Negative values come as two's complement. */
static inline uint32_t packed_read_signed(const struct layout *layout, uintptr_t *at) {
    const uint32_t zigzag = packed_read(layout, at);
    return zigzag >> 1 ^ -(zigzag & 1);
}

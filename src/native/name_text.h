/* A name that a demangler is writing. Its size is limited, since back references can expand a short symbol to
 * any length. */
#pragma once
#include <stdbool.h>
#include <string.h>

enum { MAX_DEMANGLED = 8192 };

struct name_text {
    size_t size;
    bool full;
    char bytes[MAX_DEMANGLED];
};

static inline void name_text_add(struct name_text *text, const char *bytes, size_t size) {
    const size_t room = sizeof text->bytes - text->size;
    text->full |= size > room;
    memcpy(text->bytes + text->size, bytes, size > room ? room : size);
    text->size += size > room ? room : size;
}

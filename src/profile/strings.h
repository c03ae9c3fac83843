/* Interns text, so that equal strings have equal ids. Everything in it is valid UTF-8. Id 0 is "". */
#pragma once
#include "base/array.h"
#include "base/hash_table.h"

/* Zero-initialised is empty. Not thread-safe. */
struct strings {
    ARRAY(char *) texts;
    struct row_index index;
    bool out_of_memory; /* stays set after an addition has failed and returned 0 */
};

/* Copies the bytes, and repairs what is not UTF-8. */
uint32_t strings_add_bytes(struct strings *strings, const char *bytes, size_t size);
uint32_t strings_add(struct strings *strings, const char *text);

/* Borrowed until strings_clear. */
static inline const char *strings_get(const struct strings *strings, uint32_t id) {
    return id ? strings->texts.items[id - 1] : "";
}

static inline uint32_t strings_end(const struct strings *strings) {
    return strings->texts.count + 1;
}

void strings_clear(struct strings *strings);

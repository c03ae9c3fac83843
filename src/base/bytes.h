/* Binary output that grows on the heap. Zero-initialised is empty; free(data) releases it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bytes {
    uint8_t *data;
    size_t size, capacity;
    bool out_of_memory; /* stays set after a failed addition, so check once, at the end */
};

enum { MAX_VARINT_SIZE = 10 };

/* Makes room for that many more bytes. */
bool bytes_reserve(struct bytes *bytes, size_t more);

void bytes_add(struct bytes *bytes, const void *data, size_t size);

/* Seven bits a byte, the lowest first. */
void bytes_add_varint(struct bytes *bytes, uint64_t number);

/* Puts a varint before what was added since the size was `start`. */
void bytes_insert_varint(struct bytes *bytes, size_t start, uint64_t number);

/* Returns the data for the caller to free, followed by a NUL that the size does not count. If an addition has
 * failed, it frees the data and returns NULL. */
char *bytes_as_text(struct bytes *bytes);

static inline size_t varint_size(uint64_t number) {
    return (size_t)(70 - __builtin_clzll(number | 1)) / 7;
}

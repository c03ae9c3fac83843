/* The names that a JIT gives its code, in lines of "START SIZE NAME" with two hexadecimal numbers. The text
 * is not trusted. A line replaces all the earlier ones that it overlaps, since that code has been freed. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PERF_MAP_LINE_BYTES = 1024 }; /* the rest of a longer line is left out */

struct jit_function {
    uintptr_t start, size;
    const char *name;
};

/* Set `max_bytes`, and zero the rest. */
struct perf_map {
    size_t max_bytes, bytes;
    bool has_left_out; /* for lack of room */
    void *tree;
    size_t line_size;
    char line[PERF_MAP_LINE_BYTES]; /* whose end has not come yet */
};

/* Takes the next piece of the text. Lines that make no sense are passed over. */
void perf_map_add(struct perf_map *map, const char *text, size_t size);

/* Ignores the text up to the next newline. */
void perf_map_skip_line(struct perf_map *map);

/* Borrowed until the map changes, or NULL. */
const struct jit_function *perf_map_find(const struct perf_map *map, uintptr_t address);

/* Empties the map, which can then be used again. */
void perf_map_clear(struct perf_map *map);

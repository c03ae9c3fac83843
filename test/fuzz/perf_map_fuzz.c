/* The input is a JIT's perf map. It is read whole and in pieces, which must give the same names. */
#include "fuzz/fuzz.h"
#include "outside/perf_map.h"

static void compare_at(const struct perf_map *whole, const struct perf_map *pieced, uintptr_t address) {
    const struct jit_function *a = perf_map_find(whole, address), *b = perf_map_find(pieced, address);
    if (!a != !b || (a && (address - a->start >= a->size || !*a->name || strcmp(a->name, b->name) != 0)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = memcpy(calloc(size + 1, 1), data, size);
    const size_t piece = 1 + size % 37, room = size % 2 ? 500 : 1 << 20;
    struct perf_map whole = {.max_bytes = room}, pieced = {.max_bytes = room};
    perf_map_add(&whole, (const char *)data, size);
    for (size_t at = 0; at < size; at += piece)
        perf_map_add(&pieced, (const char *)data + at, size - at < piece ? size - at : piece);
    if (whole.bytes > room || whole.bytes != pieced.bytes)
        abort();
    for (const char *line = text; *line; line = strchrnul(line + 1, '\n')) {
        char *rest;
        const uintptr_t start = strtoul(line, &rest, 16);
        compare_at(&whole, &pieced, start);
        compare_at(&whole, &pieced, start + strtoul(rest, NULL, 16));
    }
    perf_map_clear(&whole);
    perf_map_clear(&pieced);
    free(text);
    return 0;
}

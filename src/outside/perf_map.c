#include "outside/perf_map.h"

#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* What the tree and the allocator need for each. */
enum { ENTRY_OVERHEAD = 64 };

struct named_code {
    struct jit_function function;
    char name[];
};

/* No two entries overlap, so one that overlaps the key is equal to it. */
static int by_place(const void *left, const void *right) {
    const struct jit_function *a = left, *b = right;
    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

static size_t cost_of(const char *name) {
    return ENTRY_OVERHEAD + sizeof(struct named_code) + strlen(name) + 1;
}

static void add_function(struct perf_map *map, struct jit_function function) {
    for (struct named_code *const *found; (found = tfind(&function, &map->tree, by_place)) != NULL;) {
        struct named_code *old = *found;
        tdelete(old, &map->tree, by_place);
        map->bytes -= cost_of(old->name);
        free(old);
    }
    const size_t cost = cost_of(function.name), name_size = strlen(function.name) + 1;
    struct named_code *entry = map->bytes + cost <= map->max_bytes ? malloc(sizeof *entry + name_size) : NULL;
    if (entry)
        entry->function = (struct jit_function){function.start, function.size,
                                                memcpy(entry->name, function.name, name_size)};
    if (entry && tsearch(entry, &map->tree, by_place)) {
        map->bytes += cost;
        return;
    }
    map->has_left_out = true;
    free(entry);
}

/* Steps over the number and the blanks after it. */
static bool take_number(char **at, uintptr_t *number) {
    if (!isxdigit((unsigned char)**at))
        return false;
    errno = 0;
    *number = strtoul(*at, at, 16);
    const size_t blanks = strspn(*at, " \t");
    *at += blanks;
    return blanks && !errno;
}

static void end_line(struct perf_map *map) {
    char *at = map->line;
    at[map->line_size] = '\0';
    at[strcspn(at, "\r")] = '\0';
    map->line_size = 0;
    uintptr_t start, size;
    if (take_number(&at, &start) && take_number(&at, &size) && start + size > start && *at)
        add_function(map, (struct jit_function){start, size, at});
}

void perf_map_add(struct perf_map *map, const char *text, size_t size) {
    for (const char *const end = text + size; text < end;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        const size_t length = (size_t)((newline ? newline : end) - text),
                     room = sizeof map->line - 1 - map->line_size, kept = length < room ? length : room;
        memcpy(map->line + map->line_size, text, kept);
        map->line_size += kept;
        text += length + (newline != NULL);
        if (newline)
            end_line(map);
    }
}

void perf_map_skip_line(struct perf_map *map) {
    *map->line = '\0';
    map->line_size = 1;
}

const struct jit_function *perf_map_find(const struct perf_map *map, uintptr_t address) {
    struct named_code *const *found =
        address < UINTPTR_MAX ? tfind(&(struct jit_function){address, 1, NULL}, &map->tree, by_place) : NULL;
    return found ? &(*found)->function : NULL;
}

void perf_map_clear(struct perf_map *map) {
    tdestroy(map->tree, free);
    *map = (struct perf_map){.max_bytes = map->max_bytes};
}

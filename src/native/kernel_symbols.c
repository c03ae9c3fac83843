#include "native/kernel_symbols.h"

#include "base/cursor.h"
#include "base/proc.h"
#include "base/text.h"
#include "sigsafe/arena.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MOST_SYMBOLS = 1 << 21, MOST_NAME_BYTES = 1 << 26, LONGEST_NAME = 512 };

/* Unpacked, it has for each symbol the distance from the one before as a varint, its name and a NUL. */
struct kernel_block {
    uint64_t start;       /* of its first symbol */
    uint32_t place, size; /* in `packed` */
};

/* While it is read. It has pages of its own, so that none stay behind in the program's heap. */
struct list {
    size_t count, name_bytes;
    struct symbol {
        uint64_t start;
        const char *name;
    } symbols[MOST_SYMBOLS];
    char names[MOST_NAME_BYTES];
};

/* Of the names for one address, the plainest comes last, where a search finds it. */
static int by_start(const void *left, const void *right) {
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (strspn(a->name, "_") < strspn(b->name, "_")) - (strspn(a->name, "_") > strspn(b->name, "_"));
}

/* False if it does not fit. */
static bool add_line(struct list *list, char *line) {
    char *rest;
    const uint64_t start = strtoull(line, &rest, 16);
    if (!start || rest[0] != ' ' || !rest[1] || !strchr("tTwW", rest[1]) || rest[2] != ' ' ||
        starts_with(rest + 3, "__pfx_")) /* padding, which never runs */
        return true;
    const size_t size = strcspn(rest + 3, " \t\n");
    if (list->count == MOST_SYMBOLS || list->name_bytes + LONGEST_NAME >= MOST_NAME_BYTES)
        return false;
    char *name = list->names + list->name_bytes;
    memcpy(name, rest + 3, size < LONGEST_NAME ? size : LONGEST_NAME);
    list->name_bytes += strlen(name) + 1;
    list->symbols[list->count++] = (struct symbol){start, name};
    return true;
}

/* Packs the symbols from `*next` on that fit in one block. */
static bool pack_block(struct kernel_symbols *symbols, const struct list *list, size_t *next,
                       struct bytes *plain) {
    const uint64_t first = list->symbols[*next].start;
    plain->size = 0;
    for (uint64_t last = first;
         *next < list->count && plain->size + MAX_VARINT_SIZE + LONGEST_NAME < KERNEL_BLOCK_BYTES; ++*next) {
        const struct symbol *symbol = &list->symbols[*next];
        bytes_add_varint(plain, symbol->start - last);
        bytes_add(plain, symbol->name, strlen(symbol->name) + 1);
        last = symbol->start;
    }
    struct bytes *packed = &symbols->packed;
    uLongf size = compressBound(plain->size);
    if (plain->out_of_memory || !bytes_reserve(packed, size) ||
        compress2(packed->data + packed->size, &size, plain->data, plain->size, Z_BEST_SPEED) != Z_OK)
        return false;
    packed->size += size;
    return ARRAY_PUSH(&symbols->blocks,
                      (struct kernel_block){first, (uint32_t)(packed->size - size), (uint32_t)size});
}

void kernel_symbols_load(struct kernel_symbols *symbols, const char *kallsyms_path) {
    kernel_symbols_read(symbols, open(kallsyms_path, O_RDONLY | O_CLOEXEC));
}

void kernel_symbols_read(struct kernel_symbols *symbols, int fd) {
    struct line_reader lines = {.fd = fd};
    struct list *list = pages_reserve(sizeof *list);
    bool fits = list != NULL;
    for (char *line; fits && (line = line_reader_next(&lines)) != NULL;)
        fits = add_line(list, line);
    line_reader_close(&lines);
    if (fits) {
        qsort(list->symbols, list->count, sizeof *list->symbols, by_start);
        bytes_reserve(&symbols->packed, list->name_bytes); /* at once, so that it is never copied */
    }
    struct bytes plain = {0};
    for (size_t next = 0; fits && next < list->count;)
        fits = pack_block(symbols, list, &next, &plain);
    if (!fits)
        kernel_symbols_clear(symbols);
    free(plain.data);
    pages_release(list, sizeof *list);
}

const char *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address) {
    uint32_t low = 0, high = symbols->blocks.count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (symbols->blocks.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return NULL;
    const struct kernel_block *block = &symbols->blocks.items[low - 1];
    if (symbols->plain_block != low) {
        uLongf size = sizeof symbols->plain;
        const bool unpacked =
            uncompress(symbols->plain, &size, symbols->packed.data + block->place, block->size) == Z_OK;
        symbols->plain_size = unpacked ? size : 0;
        symbols->plain_block = unpacked ? low : 0;
    }
    struct cursor cursor = {symbols->plain, symbols->plain + symbols->plain_size, false};
    const char *name = NULL;
    for (uint64_t start = block->start;
         cursor_left(&cursor) && (start += cursor_varint(&cursor)) <= address;) {
        name = (const char *)cursor.at;
        cursor_take(&cursor, strlen(name) + 1);
    }
    return name;
}

void kernel_symbols_clear(struct kernel_symbols *symbols) {
    free(symbols->blocks.items);
    free(symbols->packed.data);
    *symbols = (struct kernel_symbols){0};
}

#include "format/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* After the times and the strings, each table is a count and its rows. */
#define EACH_TABLE(X) X(frames) X(stacks) X(threads) X(labels) X(events) X(samples) X(notes)

static void write_rows(const void *rows, uint32_t count, size_t row_size, FILE *out) {
    fwrite(&count, sizeof count, 1, out);
    if (count)
        fwrite(rows, row_size, count, out);
}

char *wire_write(const struct profile *profile, size_t *size) {
    char *bytes = NULL;
    FILE *out = open_memstream(&bytes, size);
    if (!out)
        return NULL;
    write_rows(&profile->times, 1, sizeof profile->times, out);
    write_rows("t", profile->threads_asked, 1, out);
    for (uint32_t id = 1; id < strings_end(&profile->strings); id++)
        write_rows(profile_text(profile, id), (uint32_t)strlen(profile_text(profile, id)), 1, out);
    write_rows("", 0, 1, out);
#define WRITE_TABLE(table)                                                                                   \
    write_rows(profile->table.items, profile->table.count, sizeof *profile->table.items, out);
    EACH_TABLE(WRITE_TABLE)
    const bool complete = !ferror(out);
    if (fclose(out) == 0 && complete)
        return bytes;
    free(bytes);
    return NULL;
}

struct reader {
    const char *at, *end;
    bool failed;
};

/* No rows if they are not all there. */
static const char *read_rows(struct reader *reader, size_t row_size, uint32_t *count) {
    const size_t left = (size_t)(reader->end - reader->at);
    *count = 0;
    if (left >= sizeof *count)
        memcpy(count, reader->at, sizeof *count);
    if (left < sizeof *count + *count * row_size) {
        reader->failed = true;
        *count = 0;
        return reader->at;
    }
    reader->at += sizeof *count + *count * row_size;
    return reader->at - *count * row_size;
}

static void *copy_rows(struct reader *reader, size_t row_size, uint32_t *count) {
    const char *rows = read_rows(reader, row_size, count);
    void *copy = malloc(*count * row_size + 1);
    reader->failed |= !copy;
    return copy ? memcpy(copy, rows, *count * row_size) : NULL;
}

struct profile *wire_read(const char *bytes, size_t size, struct error *error) {
    struct profile *profile = calloc(1, sizeof *profile);
    if (!profile) {
        fail_memory(error);
        return NULL;
    }
    struct reader reader = {bytes, bytes + size, false};
    uint32_t count;
    const char *rows = read_rows(&reader, sizeof profile->times, &count);
    if (count)
        memcpy(&profile->times, rows, sizeof profile->times);
    read_rows(&reader, 1, &count);
    profile->threads_asked = count != 0;
    for (uint32_t id = 1; rows = read_rows(&reader, 1, &count), count && !reader.failed; id++)
        reader.failed |= strings_add_bytes(&profile->strings, rows, count) != id;
#define READ_TABLE(table)                                                                                    \
    profile->table.items = copy_rows(&reader, sizeof *profile->table.items, &profile->table.count);          \
    profile->table.capacity = profile->table.count;
    EACH_TABLE(READ_TABLE)
    const bool has_empty_rows =
        profile->frames.count && profile->stacks.count && profile->threads.count && profile->labels.count;
    if (!reader.failed && reader.at == reader.end && has_empty_rows && profile_is_sound(profile))
        return profile;
    profile_free(profile);
    fail(error, "The profile that the target sent is damaged, or too large for the memory here");
    return NULL;
}

#include "format/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* After the times and the strings, each table is a count and its rows. */
#define EACH_GROWING_TABLE(X) X(frames) X(stacks) X(threads) X(labels) X(files) X(addresses)
#define EACH_OTHER_TABLE(X) X(events) X(samples) X(user_events) X(user_bytes) X(notes)

static void write_rows(const void *rows, uint32_t count, size_t row_size, FILE *out) {
    fwrite(&count, sizeof count, 1, out);
    if (count)
        fwrite(rows, row_size, count, out);
}

char *wire_write(const struct profile *profile, size_t *size) {
    return wire_write_since(profile, &(struct wire_mark){0}, size);
}

char *wire_write_since(const struct profile *profile, struct wire_mark *mark, size_t *size) {
    char *bytes = NULL;
    FILE *out = open_memstream(&bytes, size);
    if (!out)
        return NULL;
    write_rows(&profile->times, 1, sizeof profile->times, out);
    write_rows(&profile->pid, 1, sizeof profile->pid, out);
    write_rows("t", profile->threads_asked, 1, out);
    for (uint32_t id = mark->strings + 1; id < strings_end(&profile->strings); id++, mark->strings++)
        write_rows(profile_text(profile, id), (uint32_t)strlen(profile_text(profile, id)), 1, out);
    write_rows("", 0, 1, out);
#define WRITE_TABLE(table)                                                                                   \
    write_rows(profile->table.items, profile->table.count, sizeof *profile->table.items, out);
#define WRITE_NEW_ROWS(table)                                                                                \
    write_rows(mark->table ? profile->table.items + mark->table : profile->table.items,                      \
               profile->table.count - mark->table, sizeof *profile->table.items, out);                       \
    mark->table = profile->table.count;
    EACH_GROWING_TABLE(WRITE_NEW_ROWS)
    EACH_OTHER_TABLE(WRITE_TABLE)
    const bool complete = !ferror(out);
    if (fclose(out) == 0 && complete)
        return bytes;
    free(bytes);
    return NULL;
}

bool wire_send(int channel, enum message_type type, const struct profile *profile, struct wire_mark *mark,
               struct error *error) {
    size_t size;
    char *bytes = wire_write_since(profile, mark, &size);
    if (!bytes)
        return fail_memory(error);
    const bool sent = channel_send(channel, type, bytes, size);
    free(bytes);
    /* Nothing can follow half a message, and each try would wait again. */
    if (!sent)
        shutdown(channel, SHUT_WR);
    return sent || fail(error, "The CLI has gone");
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

/* Gives the table's items, which may have moved. */
static void *append_rows(struct reader *reader, void *items, uint32_t *count, uint32_t *capacity,
                         size_t row_size) {
    uint32_t more;
    const char *rows = read_rows(reader, row_size, &more);
    for (; more && !reader->failed; more--, rows += row_size) {
        reader->failed = !array_make_room(&items, *count, capacity, row_size);
        if (!reader->failed)
            memcpy((char *)items + (*count)++ * row_size, rows, row_size);
    }
    return items;
}

bool wire_extend(struct profile *profile, const char *bytes, size_t size) {
    struct reader reader = {bytes, bytes + size, false};
    const uint64_t grain = profile->times.grain;
    uint32_t count;
    const char *rows = read_rows(&reader, sizeof profile->times, &count);
    if (count)
        memcpy(&profile->times, rows, sizeof profile->times);
    profile->times.grain = grain > profile->times.grain ? grain : profile->times.grain;
    rows = read_rows(&reader, sizeof profile->pid, &count);
    if (count)
        memcpy(&profile->pid, rows, sizeof profile->pid);
    read_rows(&reader, 1, &count);
    profile->threads_asked = count != 0;
    for (uint32_t id = strings_end(&profile->strings);
         rows = read_rows(&reader, 1, &count), count && !reader.failed; id++)
        reader.failed |= strings_add_bytes(&profile->strings, rows, count) != id;
    profile->events.count = profile->notes.count = 0;
#define READ_TABLE(table)                                                                                    \
    profile->table.items = append_rows(&reader, profile->table.items, &profile->table.count,                 \
                                       &profile->table.capacity, sizeof *profile->table.items);
    EACH_GROWING_TABLE(READ_TABLE)
    EACH_OTHER_TABLE(READ_TABLE)
    profile->out_of_memory |= reader.failed || reader.at != reader.end;
    return !profile->out_of_memory;
}

bool wire_is_whole(const struct profile *profile) {
    return profile->frames.count && profile->stacks.count && profile->threads.count &&
           profile->labels.count && profile_is_sound(profile);
}

struct profile *wire_read(const char *bytes, size_t size, struct error *error) {
    struct profile *profile = calloc(1, sizeof *profile);
    if (profile && wire_extend(profile, bytes, size) && wire_is_whole(profile))
        return profile;
    profile_free(profile);
    fail(error, "The profile that the target sent is damaged, or too large for the memory here");
    return NULL;
}

#include "format/wire.h"

#include "base/cursor.h"

#include <stdlib.h>
#include <string.h>

/* After the times and the strings, each table is a count and its rows. */

static void add_to_head(struct wire_piece *piece, const void *rows, uint32_t count, size_t row_size) {
    bytes_add(&piece->head, &count, sizeof count);
    bytes_add(&piece->head, rows, count * row_size);
}

static void add_table(struct wire_piece *piece, unsigned table, void *rows, uint32_t first, uint32_t end,
                      size_t row_size) {
    piece->counts[table] = end - first;
    piece->parts[1 + 2 * table] = (struct iovec){&piece->counts[table], sizeof *piece->counts};
    piece->parts[2 + 2 * table] =
        (struct iovec){first ? (char *)rows + first * row_size : rows, (end - first) * row_size};
}

bool wire_lay_out(struct wire_piece *piece, const struct profile *profile, struct wire_mark *mark) {
    *piece = (struct wire_piece){0};
    add_to_head(piece, &profile->times, 1, sizeof profile->times);
    add_to_head(piece, &profile->pid, 1, sizeof profile->pid);
    add_to_head(piece, "t", profile->threads_asked, 1);
    for (uint32_t id = mark->strings + 1; id < strings_end(&profile->strings); id++, mark->strings++)
        add_to_head(piece, profile_text(profile, id), (uint32_t)strlen(profile_text(profile, id)), 1);
    add_to_head(piece, "", 0, 1);
    piece->parts[0] = (struct iovec){piece->head.data, piece->head.size};
    unsigned tables = 0;
#define ADD_ROWS(table, first)                                                                               \
    add_table(piece, tables++, profile->table.items, first, profile->table.count,                            \
              sizeof *profile->table.items);
#define ADD_NEW_ROWS(type, table) ADD_ROWS(table, mark->table) mark->table = profile->table.count;
#define ADD_ALL_ROWS(type, table) ADD_ROWS(table, 0)
    EACH_GROWING_TABLE(ADD_NEW_ROWS)
    EACH_TIMED_TABLE(ADD_ALL_ROWS)
    EACH_RESTATED_TABLE(ADD_ALL_ROWS)
    return !piece->head.out_of_memory;
}

bool wire_send(int channel, enum message_type type, const struct profile *profile, struct wire_mark *mark,
               struct error *error) {
    struct wire_piece piece;
    const bool laid_out = wire_lay_out(&piece, profile, mark),
               sent = laid_out && channel_send_parts(channel, type, piece.parts, COUNT_OF(piece.parts));
    free(piece.head.data);
    if (!laid_out)
        return fail_memory(error);
    /* After half a message the channel is unusable, and each further try would wait for the timeout again. */
    if (!sent)
        shutdown(channel, SHUT_WR);
    return sent || fail(error, "The CLI has gone");
}

/* No rows if they are not all there. */
static const char *read_rows(struct cursor *reader, size_t row_size, uint32_t *count) {
    const struct cursor head = cursor_take(reader, sizeof *count);
    *count = 0;
    if (!head.failed)
        memcpy(count, head.at, sizeof *count);
    const struct cursor rows = cursor_take(reader, *count * row_size);
    if (rows.failed)
        *count = 0;
    return (const char *)rows.at;
}

/* Returns the table's items, which may have moved. */
static void *append_rows(struct cursor *reader, void *items, uint32_t *count, uint32_t *capacity,
                         size_t row_size) {
    uint32_t more;
    const char *rows = read_rows(reader, row_size, &more);
    while (!reader->failed && *capacity - *count < more)
        reader->failed = !array_make_room(&items, *capacity, capacity, row_size);
    if (more && !reader->failed) {
        memcpy((char *)items + *count * row_size, rows, more * row_size);
        *count += more;
    }
    return items;
}

bool wire_extend(struct profile *profile, const char *bytes, size_t size) {
    struct cursor reader = {(const uint8_t *)bytes, (const uint8_t *)bytes + size, false};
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
    EACH_RESTATED_TABLE(EMPTY_TABLE)
#define READ_TABLE(type, table)                                                                              \
    profile->table.items = append_rows(&reader, profile->table.items, &profile->table.count,                 \
                                       &profile->table.capacity, sizeof *profile->table.items);
    EACH_TABLE(READ_TABLE)
    profile->out_of_memory |= reader.failed || reader.at != reader.end;
    return !profile->out_of_memory;
}

bool wire_is_whole(const struct profile *profile) {
    return profile->frames.count && profile->stacks.count && profile->threads.count &&
           profile->labels.count &&
           memcmp(profile->stacks.items, &(struct stack){0}, sizeof(struct stack)) == 0 &&
           memcmp(profile->labels.items, &(struct label){0}, sizeof(struct label)) == 0 &&
           profile_is_sound(profile);
}

struct profile *wire_read(const char *bytes, size_t size, struct error *error) {
    struct profile *profile = calloc(1, sizeof *profile);
    if (profile && wire_extend(profile, bytes, size) && wire_is_whole(profile))
        return profile;
    profile_free(profile);
    fail(error, "The profile that the target sent is damaged, or too large for the memory here");
    return NULL;
}

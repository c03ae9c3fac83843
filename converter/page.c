/* Reads back the profile that one of our pages holds, as format/packed.c wrote it. From a diff, it reads the
 * newer profile. */
#include "base/cursor.h"
#include "base/hash_table.h"
#include "converter/readers.h"
#include "format/packed.h"

#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

struct table {
    uint32_t rows;
    struct cursor columns[PACKED_MAX_COLUMNS];
    uint32_t *places; /* in the profile, of the rows read so far; row 0 stays 0 */
    uint32_t read;
};

struct unpacker {
    struct loader *loader;
    struct merger *merger;
    struct table tables[PACKED_TABLES];
    uint64_t row[PACKED_MAX_COLUMNS];
    bool damaged;
};

static bool next_row(struct unpacker *unpacker, enum packed_table which) {
    struct table *table = &unpacker->tables[which];
    if (table->read == table->rows || unpacker->damaged)
        return false;
    for (unsigned i = 0; i < packed_columns[which]; i++)
        unpacker->row[i] = cursor_varint(&table->columns[i]);
    table->read++;
    return true;
}

static void place_row(struct unpacker *unpacker, enum packed_table which, uint32_t place) {
    unpacker->tables[which].places[unpacker->tables[which].read] = place;
}

static uint64_t below(struct unpacker *unpacker, uint64_t value, uint64_t limit) {
    unpacker->damaged |= value >= limit;
    return value < limit ? value : 0;
}

static uint32_t place_of(struct unpacker *unpacker, enum packed_table which, uint64_t row) {
    return unpacker->tables[which].places[below(unpacker, row, unpacker->tables[which].read + 1UL)];
}

static uint32_t text(struct unpacker *unpacker, unsigned column) {
    return place_of(unpacker, PACKED_STRINGS, unpacker->row[column]);
}

static void read_names(struct unpacker *unpacker, struct cursor *rest) {
    struct merger *merger = unpacker->merger;
    const uint64_t *row = unpacker->row;
    while (next_row(unpacker, PACKED_STRINGS)) {
        const struct cursor bytes = cursor_take(rest, row[0]);
        place_row(unpacker, PACKED_STRINGS,
                  strings_add_bytes(&merger->profile->strings, (const char *)bytes.at, cursor_left(&bytes)));
    }
    while (next_row(unpacker, PACKED_FRAMES))
        place_row(unpacker, PACKED_FRAMES,
                  merge_frame(merger, (struct frame){(uint32_t)below(unpacker, row[0], KIND_COUNT),
                                                     text(unpacker, 1), text(unpacker, 2), text(unpacker, 3),
                                                     (uint32_t)row[4], (uint32_t)row[5]}));
    while (next_row(unpacker, PACKED_THREADS))
        place_row(unpacker, PACKED_THREADS,
                  merge_thread(merger, (struct thread){(uint32_t)row[0], .name = text(unpacker, 1)}));
    while (next_row(unpacker, PACKED_LABELS))
        place_row(unpacker, PACKED_LABELS,
                  merge_label(merger, (struct label){place_of(unpacker, PACKED_LABELS, row[0]),
                                                     text(unpacker, 1), text(unpacker, 2)}));
    while (next_row(unpacker, PACKED_EVENTS))
        place_row(unpacker, PACKED_EVENTS,
                  loader_event(unpacker->loader, profile_text(merger->profile, text(unpacker, 0)),
                               (struct event){0, text(unpacker, 1), below(unpacker, row[2], UNIT_COUNT),
                                              row[3], row[4], row[5]}));
    while (next_row(unpacker, PACKED_NOTES))
        merge_note(merger, profile_text(merger->profile, text(unpacker, 0)));
}

static void read_stacks(struct unpacker *unpacker) {
    struct table *stacks = &unpacker->tables[PACKED_STACKS];
    const uint32_t frame_rows = unpacker->tables[PACKED_FRAMES].rows + 1;
    uint32_t *frames = calloc(stacks->rows + 1UL + frame_rows, sizeof *frames), next_frame = 1;
    struct idmap callees = {0};
    bool fits = frames != NULL;
    while (fits && next_row(unpacker, PACKED_STACKS)) {
        const uint64_t caller = stacks->read - 1 - below(unpacker, unpacker->row[0], stacks->read),
                       code = unpacker->row[1], pair = (uint64_t)frames[caller] << 32;
        uint32_t *frame = &frames[stacks->read], *callee_count = &frames[stacks->rows + 1 + frames[caller]];
        if (code) {
            unpacker->damaged |= code > *callee_count || !idmap_get(&callees, pair | code, frame);
        } else {
            unpacker->damaged |= !next_row(unpacker, PACKED_CALLEES);
            *frame =
                (uint32_t)below(unpacker, unpacker->row[0] ? unpacker->row[0] : next_frame++, frame_rows);
            fits = idmap_put(&callees, pair | ++*callee_count, *frame);
        }
        place_row(
            unpacker, PACKED_STACKS,
            merge_stack(unpacker->merger, stacks->places[caller], place_of(unpacker, PACKED_FRAMES, *frame)));
    }
    unpacker->merger->profile->out_of_memory |= !fits;
    idmap_clear(&callees);
    free(frames);
}

static void read_samples(struct unpacker *unpacker, uint64_t time) {
    const uint64_t *row = unpacker->row;
    for (uint64_t stack = 0; next_row(unpacker, PACKED_SAMPLES);) {
        stack += unzigzag(row[3]);
        time += row[6] ? unzigzag(row[6] - 1) : 0;
        const struct sample sample = {
            .event = place_of(unpacker, PACKED_EVENTS,
                              below(unpacker, row[0], unpacker->tables[PACKED_EVENTS].rows) + 1),
            .thread = place_of(unpacker, PACKED_THREADS, row[1]),
            .labels = place_of(unpacker, PACKED_LABELS, row[2]),
            .stack = place_of(unpacker, PACKED_STACKS, stack),
            .state = (uint32_t)below(unpacker, row[4], STATE_COUNT),
            .holder = place_of(unpacker, PACKED_THREADS, row[5]),
            .time = row[6] ? time : 0,
            .count = row[7],
            .value = row[8],
            .object_size = row[9]};
        unpacker->damaged |= !sample.stack;
        if (!unpacker->damaged)
            loader_add(unpacker->loader, sample);
    }
}

static void read_intervals_series_and_facts(struct unpacker *unpacker, uint64_t start) {
    const uint64_t *row = unpacker->row;
    for (uint64_t time = start; next_row(unpacker, PACKED_INTERVALS);)
        loader_add_interval(unpacker->loader, (struct interval){text(unpacker, 0), text(unpacker, 1),
                                                                place_of(unpacker, PACKED_THREADS, row[2]),
                                                                place_of(unpacker, PACKED_THREADS, row[3]),
                                                                place_of(unpacker, PACKED_LABELS, row[4]),
                                                                place_of(unpacker, PACKED_STACKS, row[5]),
                                                                time += unzigzag(row[6]), row[7], row[8]});
    while (next_row(unpacker, PACKED_DURATIONS))
        loader_add_durations(unpacker->loader,
                             (struct duration_count){text(unpacker, 0), text(unpacker, 1),
                                                     below(unpacker, row[2], OUTCOME_COUNT), row[3], row[4]});
    for (uint64_t time = start; next_row(unpacker, PACKED_SERIES);)
        PROFILE_ADD(unpacker->merger->profile, series,
                    (struct series_point){
                        text(unpacker, 0), text(unpacker, 1), place_of(unpacker, PACKED_THREADS, row[2]),
                        place_of(unpacker, PACKED_LABELS, row[3]), time += unzigzag(row[4]), row[5]});
    while (next_row(unpacker, PACKED_FACTS))
        merge_fact(unpacker->merger, (struct fact){place_of(unpacker, PACKED_LABELS, row[0]),
                                                   text(unpacker, 1), text(unpacker, 2)});
}

static void read_tables(struct unpacker *unpacker, struct cursor *rest) {
    struct profile *profile = unpacker->merger->profile;
    const uint64_t *row = unpacker->row;
    unpacker->damaged |= !next_row(unpacker, PACKED_HEAD);
    const struct profile_times span = {.start = row[5], .duration = row[6]};
    struct profile_times times = {row[0], row[1], row[2], .grain = row[3]};
    if (times.start && times_end(span) > times_end(times))
        times.stopped = times_end(span) - times_end(times);
    profile->threads_asked = row[4] != 0;
    loader_set_span(unpacker->loader, span);
    if (!conversion_has_range(unpacker->loader->conversion))
        profile->times = times;
    profile->times.grain = times.grain;
    /* The writer has bounded the page's size already, so no detail needs to be dropped. */
    unpacker->merger->sample_limit = 0;
    unpacker->merger->grain = unpacker->merger->grain == GRAIN_UNTIMED ? GRAIN_UNTIMED : 0;
    read_names(unpacker, rest);
    read_stacks(unpacker);
    read_samples(unpacker, span.start);
    read_intervals_series_and_facts(unpacker, span.start);
}

bool read_packed(const uint8_t *bytes, size_t size, struct loader *loader, struct error *error) {
    struct cursor rest = {bytes, bytes + size, false};
    const uint64_t version = cursor_varint(&rest);
    if (version > PACKED_VERSION)
        return fail(error, "it was written by a newer sonde");
    struct unpacker unpacker = {.loader = loader, .merger = &loader->merger};
    bool fits = true;
    for (struct table *table = unpacker.tables; table < unpacker.tables + PACKED_TABLES; table++) {
        table->rows = version > 1 || table < unpacker.tables + PACKED_INTERVALS ? cursor_count(&rest) : 0;
        for (unsigned i = 0; i < packed_columns[table - unpacker.tables]; i++) {
            table->columns[i] = rest;
            for (uint32_t row = 0; row < table->rows; row++)
                cursor_varint(&rest);
        }
        fits &= (table->places = calloc(table->rows + 1UL, sizeof *table->places)) != NULL;
    }
    if (fits && !rest.failed)
        read_tables(&unpacker, &rest);
    for (unsigned i = 0; i < PACKED_TABLES; i++)
        free(unpacker.tables[i].places);
    if (!fits || loader->merger.profile->out_of_memory)
        return fail_memory(error);
    return (!rest.failed && !unpacker.damaged) || fail(error, "the profile in the page is damaged");
}

/* Decodes in place, and returns the size. */
static size_t undo_base64(uint8_t *text, const uint8_t *end) {
    uint8_t values[UINT8_MAX + 1] = {0}, *out = text;
    for (uint8_t i = 0; i < 64; i++)
        values[(uint8_t)base64_digits[i]] = i + 1;
    uint32_t bits = 0, count = 0;
    for (const uint8_t *at = text; at < end && *at != '<'; at++) {
        if (!values[*at])
            continue;
        bits = bits << 6 | (values[*at] - 1U);
        if ((count += 6) >= 8)
            *out++ = (uint8_t)(bits >> (count -= 8));
    }
    return (size_t)(out - text);
}

static bool inflate_all(const uint8_t *data, size_t size, struct bytes *out, struct error *error) {
    z_stream stream = {.next_in = data, .avail_in = (uInt)size};
    int status = inflateInit(&stream);
    while (status == Z_OK && out->size <= MAX_WHOLE_BYTES && !out->out_of_memory) {
        uint8_t block[1 << 16];
        stream.next_out = block;
        stream.avail_out = sizeof block;
        status = inflate(&stream, Z_NO_FLUSH);
        bytes_add(out, block, sizeof block - stream.avail_out);
    }
    inflateEnd(&stream);
    if (out->out_of_memory)
        return fail_memory(error);
    if (status == Z_OK)
        return fail(error, "the profile in the page is larger than %d MB", MAX_WHOLE_BYTES >> 20);
    return (status == Z_STREAM_END && out->size) ||
           fail(error, "the profile in the page is damaged or cut off");
}

bool read_page(struct input *input, struct loader *loader, struct error *error) {
    struct bytes page = {0}, packed = {0};
    bool done = input_rest(input, &page, error);
    uint8_t *data = done ? memmem(page.data, page.size, PACKED_OPENING, strlen(PACKED_OPENING)) : NULL;
    if (data) {
        data += strlen(PACKED_OPENING);
        done = inflate_all(data, undo_base64(data, page.data + page.size), &packed, error) &&
               read_packed(packed.data, packed.size, loader, error);
    } else if (done) {
        done = fail(error, "it is a page, but not one of sonde's");
    }
    free(page.data);
    free(packed.data);
    return done;
}

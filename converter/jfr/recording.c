/* Reads a recording chunk by chunk. Only one chunk's metadata and pools are in memory, and its events are
 * streamed. */
#include "converter/jfr/events.h"
#include "converter/leaks.h"
#include "converter/readers.h"
#include "format/jfr/schema.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { WINDOW_BYTES = 1 << 16, LONGEST_NUMBER = 9 };

struct recording {
    struct input *input;
    int fd;
    uint64_t size;
    uint8_t *window;
    uint64_t window_offset, window_size, window_capacity;
    struct events events;
};

/* The offsets count from the start of the file. */
struct chunk {
    uint64_t offset, end, pools, metadata, duration;
    struct chunk_clock clock;
    bool is_cut;
};

/* The result is valid until the next call. It is marked as failed if the file has too few bytes. */
static struct cursor view(struct recording *recording, uint64_t offset, uint64_t size) {
    if (offset < recording->window_offset ||
        offset + size > recording->window_offset + recording->window_size) {
        const uint64_t wanted = size > WINDOW_BYTES ? size : WINDOW_BYTES;
        if (wanted > recording->window_capacity) {
            free(recording->window);
            recording->window = malloc(wanted);
            recording->window_capacity = recording->window ? wanted : 0;
        }
        const ssize_t got =
            recording->window ? pread(recording->fd, recording->window, wanted, (off_t)offset) : 0;
        recording->window_offset = offset;
        recording->window_size = got > 0 ? (uint64_t)got : 0;
        if (recording->window_size < size)
            return (struct cursor){.failed = true};
    }
    const uint8_t *at = recording->window + (offset - recording->window_offset);
    return (struct cursor){at, at + size, false};
}

/* The event at `*offset`, after its size, and cut to `most` bytes. The offset moves on to the next. */
static struct cursor next_event(struct recording *recording, uint64_t *offset, uint64_t end, uint64_t most) {
    const uint64_t left = *offset < end ? end - *offset : 0;
    struct cursor event =
        left ? view(recording, *offset, left < LONGEST_NUMBER ? left : LONGEST_NUMBER) : (struct cursor){0};
    const uint64_t size = jfr_number(&event);
    if (event.failed || !size || size > left)
        return (struct cursor){.failed = true};
    event = view(recording, *offset, size < most ? size : most);
    jfr_number(&event);
    *offset += size;
    return event;
}

static uint64_t header_field(struct cursor header, enum jfr_header_field field) {
    uint64_t big;
    memcpy(&big, header.at + field, sizeof big);
    return be64toh(big);
}

/* False if no finished header is there. */
static bool read_header(struct recording *recording, uint64_t offset, struct chunk *chunk) {
    const struct cursor header = view(recording, offset, JFR_HEADER_SIZE);
    if (header.failed || memcmp(header.at, JFR_MAGIC, sizeof JFR_MAGIC) != 0)
        return false;
    const uint64_t size = header_field(header, JFR_AT_SIZE), pools = header_field(header, JFR_AT_POOLS),
                   metadata = header_field(header, JFR_AT_METADATA);
    *chunk =
        (struct chunk){.offset = offset,
                       .is_cut = size > recording->size - offset,
                       .pools = offset + pools,
                       .metadata = offset + metadata,
                       .duration = header_field(header, JFR_AT_DURATION),
                       .clock = {header_field(header, JFR_AT_START), header_field(header, JFR_AT_START_TICKS),
                                 header_field(header, JFR_AT_TICK_RATE)}};
    chunk->end = chunk->is_cut ? recording->size : offset + size;
    return pools >= JFR_HEADER_SIZE && pools < size && metadata >= JFR_HEADER_SIZE && metadata < size &&
           chunk->clock.ticks_per_second;
}

/* In sonde's files, everything before a checkpoint can be read without the bytes after it. */
static bool shorten_to_last_checkpoint(struct recording *recording, struct chunk *chunk) {
    const uint64_t end = chunk->end;
    chunk->pools = 0;
    for (uint64_t offset = chunk->offset + JFR_HEADER_SIZE;;) {
        const uint64_t start = offset;
        struct cursor event = next_event(recording, &offset, end, WINDOW_BYTES);
        if (event.failed)
            return chunk->pools != 0;
        if (jfr_number(&event) == JFR_CHECKPOINT) {
            chunk->pools = start;
            chunk->end = offset;
        }
    }
}

/* Returns what is wrong, or NULL. Checkpoints link only backwards, so the loop ends. */
static const char *read_pools(struct recording *recording, const struct chunk *chunk,
                              struct constants *constants) {
    for (uint64_t offset = chunk->pools, end = chunk->end, link = 1; link; end = offset, offset += link) {
        const struct cursor event = next_event(recording, &(uint64_t){offset}, end, MAX_WHOLE_BYTES);
        if (constants->pools.size + cursor_left(&event) + LONGEST_NUMBER > MAX_WHOLE_BYTES)
            return "its pools are larger than 1 GB";
        if (offset < chunk->offset || event.failed || !constants_add(constants, event, &link))
            return "its pools are damaged";
    }
    return NULL;
}

static const char *read_events(struct recording *recording, const struct chunk *chunk,
                               struct constants *constants, bool (*take)(struct events *, struct cursor)) {
    enum { EVENTS_PER_PROGRESS = 1 << 14 };
    for (uint64_t offset = chunk->offset + JFR_HEADER_SIZE, count = 0; offset < chunk->end; count++) {
        const struct cursor event = next_event(recording, &offset, chunk->end, MAX_LINE_BYTES);
        if (event.failed || !take(&recording->events, event))
            return "an event is damaged";
        if (constants->too_deep || recording->events.is_newer)
            return constants->too_deep ? "a stack is too deep" : "it was written by a newer sonde";
        if (constants->loader->merger.profile->out_of_memory)
            return "there is not enough memory";
        if (count % EVENTS_PER_PROGRESS == 0 && take == events_read)
            input_show_progress(recording->input, offset);
    }
    return NULL;
}

/* A truncated chunk from which nothing can be read is left empty. */
static const char *read_chunk(struct recording *recording, struct chunk *chunk) {
    struct chunk_types types = {0};
    struct constants constants = {.loader = recording->events.loader, .types = &types};
    const struct cursor metadata =
        next_event(recording, &(uint64_t){chunk->metadata}, chunk->end, MAX_LINE_BYTES);
    const char *fault = !metadata.failed && types_read(&types, metadata) ? NULL : "its metadata is damaged";
    if (chunk->is_cut && (fault || !type_named(&types, jfr_type_name(JFR_SOURCE)) ||
                          !shorten_to_last_checkpoint(recording, chunk))) {
        chunk->end = chunk->offset;
        fault = NULL;
    } else if (!fault && !(fault = read_pools(recording, chunk, &constants))) {
        events_begin_chunk(&recording->events, &constants, chunk->clock);
        fault = recording->events.is_ours ? NULL : read_events(recording, chunk, &constants, events_survey);
        fault = fault ? fault : read_events(recording, chunk, &constants, events_read);
    }
    constants_clear(&constants);
    types_clear(&types);
    return fault;
}

static struct profile_times measure_span(struct recording *recording) {
    struct profile_times whole = {0};
    struct chunk chunk;
    for (uint64_t offset = 0; offset < recording->size && read_header(recording, offset, &chunk);
         offset = chunk.end)
        times_cover(&whole, (struct profile_times){.start = chunk.clock.start, .duration = chunk.duration});
    return whole;
}

static void warn_of_gap(struct recording *recording, uint64_t used, bool is_cut) {
    char note[160] = "The recording is unfinished: its process was killed, or is still running";
    if (is_cut)
        snprintf(note, sizeof note,
                 "The recording is cut off or unfinished: only its first %" PRIu64 " of %" PRIu64
                 " bytes could be used",
                 used, recording->size);
    merge_note(&recording->events.loader->merger, note);
    reader_warn(recording->input, recording->events.loader, "%s", note);
}

static bool read_chunks(struct recording *recording, struct error *error) {
    enum { AT_MAJOR_VERSION = 5, NEWEST_VERSION = 2 };
    const struct cursor header = view(recording, 0, JFR_HEADER_SIZE);
    if (!header.failed && (!header.at[AT_MAJOR_VERSION] || header.at[AT_MAJOR_VERSION] > NEWEST_VERSION))
        return fail(error,
                    "it has version %d.%d of the JFR format; only 1 and 2, from JDK 8u262 on, can be read",
                    header.at[AT_MAJOR_VERSION], header.at[AT_MAJOR_VERSION + 2]);
    loader_set_span(recording->events.loader, measure_span(recording));
    if (recording->events.loader->only_span)
        return true;
    uint64_t used = 0;
    struct chunk chunk = {0};
    for (; used < recording->size && !chunk.is_cut && read_header(recording, used, &chunk);
         used = chunk.end) {
        struct loader *loader = recording->events.loader;
        const uint32_t first_free = loader->merger.profile->frees.count;
        const char *fault = read_chunk(recording, &chunk);
        if (fault)
            return fail(error, "the chunk at byte %" PRIu64 " cannot be read: %s", used, fault);
        if (loader->conversion->leak)
            leaks_match(&loader->merger, first_free, chunk.clock.start, chunk.clock.start + chunk.duration);
    }
    if (!used)
        return fail(error, "the recording is cut off or unfinished, and has no whole chunk");
    const bool is_cut = used < recording->size || chunk.is_cut || recording->input->failed;
    events_finish(&recording->events);
    struct profile_times *times = &recording->events.loader->merger.profile->times;
    if (!conversion_has_range(recording->events.loader->conversion) &&
        recording->events.stopped < times->duration) {
        times->stopped = recording->events.stopped;
        times->duration -= times->stopped;
    }
    if (is_cut || recording->events.is_unfinished)
        warn_of_gap(recording, used, is_cut);
    return true;
}

bool read_jfr(struct input *input, struct loader *loader, struct error *error) {
    struct recording recording = {.input = input, .events.loader = loader};
    loader->only_executions = !format_keeps_detail(loader->conversion->options.report.format);
    recording.fd = input_as_file(input, &recording.size, error);
    const bool done = recording.fd >= 0 && read_chunks(&recording, error);
    free(recording.window);
    ARRAY_FREE(&recording.events.notes);
    return done;
}

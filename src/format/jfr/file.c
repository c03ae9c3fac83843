/* Each addition is some events and the pools' new entries, and then a new header. A chunk ends with pools
 * that have every entry, for readers that follow no links. */
#include "format/jfr/file.h"

#include "base/output.h"
#include "format/jfr/events.h"
#include "format/jfr/informational.h"
#include "format/report.h"
#include "profile/selection.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct jfr_stream {
    char *path;
    const struct report_settings *settings;
    dev_t device;
    ino_t inode;
    uint64_t size, chunk_offset, pools_offset; /* in the file; a chunk is open while the first two differ */
    uint64_t dropped;                          /* bytes, from the front */
    uint64_t end;                              /* the latest time so far */
    uint64_t events;                           /* a hash of the names of those that this chunk has */
    uint64_t cpu, stopped, lost[EVENT_COUNT];  /* already written to the file */
    uint64_t notes;                            /* a hash of those that this chunk has */
    bool cut, is_private;
    struct known_matches matches;
    struct profile view;
    struct jfr_chunk chunk;
};

struct jfr_stream *jfr_stream_new(const char *path, const struct report_settings *settings) {
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return NULL;
    struct jfr_stream *stream = calloc(1, sizeof *stream);
    if (stream && (stream->path = strdup(path))) {
        stream->settings = settings;
        return stream;
    }
    free(stream);
    return NULL;
}

void jfr_stream_free(struct jfr_stream *stream_or_null) {
    if (!stream_or_null)
        return;
    jfr_clear_pools(&stream_or_null->chunk.pools);
    known_matches_clear(&stream_or_null->matches);
    free(stream_or_null->path);
    free(stream_or_null);
}

void jfr_stream_create(struct jfr_stream *stream) {
    const int fd =
        stream->size ? -1 : safe_open(stream->path, O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_CREAT | O_TRUNC);
    struct stat file;
    if (fd < 0)
        return;
    if (fstat(fd, &file) == 0) {
        stream->device = file.st_dev;
        stream->inode = file.st_ino;
    }
    close(fd);
}

/* Gives the descriptor, or -1. */
static int create_private(const char *path, struct stat *file) {
    const int fd = safe_open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL);
    if (fd < 0 || (fchmod(fd, S_IRUSR | S_IWUSR) == 0 && fstat(fd, file) == 0))
        return fd;
    close(fd);
    unlink(path);
    return -1;
}

bool jfr_stream_create_private(struct jfr_stream *stream, struct error *error) {
    struct stat file;
    const int fd = create_private(stream->path, &file);
    if (fd < 0)
        return fail_errno(error, "Cannot write %s", stream->path);
    close(fd);
    stream->device = file.st_dev;
    stream->inode = file.st_ino;
    return stream->is_private = true;
}

uint64_t jfr_stream_begin_profile(struct jfr_stream *stream) {
    jfr_stream_reopen(stream, stream->settings);
    stream->cpu = stream->stopped = 0;
    memset(stream->lost, 0, sizeof stream->lost);
    return stream->dropped + stream->size;
}

static bool write_at(int fd, const uint8_t *bytes, size_t size, uint64_t offset) {
    for (ssize_t done; size; bytes += done, size -= (size_t)done, offset += (uint64_t)done)
        if ((done = pwrite(fd, bytes, size, (off_t)offset)) <= 0)
            return false;
    return true;
}

static bool copy_part(int from, int to, uint64_t start, uint64_t end) {
    uint8_t buffer[32 << 10];
    ssize_t size;
    for (uint64_t at = start; at < end; at += (uint64_t)size)
        if ((size = pread(from, buffer, sizeof buffer, (off_t)at)) <= 0 ||
            !write_at(to, buffer, (size_t)size, at - start))
            return false;
    return true;
}

bool jfr_stream_drop_before(struct jfr_stream *stream, uint64_t position, struct error *error) {
    char temporary[PATH_MAX];
    snprintf(temporary, sizeof temporary, "%s.new", stream->path);
    struct stat old = {0}, new = {0};
    const int from = safe_open(stream->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
              to = from >= 0 && fstat(from, &old) == 0 ? create_private(temporary, &new) : -1;
    const uint64_t dropped = position - stream->dropped;
    const bool copied =
        (to >= 0 && old.st_ino == stream->inode && copy_part(from, to, dropped, stream->size) &&
         rename(temporary, stream->path) == 0) ||
        fail_errno(error, "Cannot write %s", stream->path);
    if (to >= 0 && !copied)
        unlink(temporary);
    close(from);
    close(to);
    if (!copied)
        return false;
    stream->inode = new.st_ino;
    stream->dropped = position;
    stream->chunk_offset = stream->size -= dropped;
    return true;
}

bool jfr_stream_is_at(const struct jfr_stream *stream, const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && file.st_dev == stream->device && file.st_ino == stream->inode &&
           (uint64_t)file.st_size == stream->size;
}

void jfr_stream_reopen(struct jfr_stream *stream, const struct report_settings *settings) {
    known_matches_clear(&stream->matches);
    stream->matches = (struct known_matches){0};
    stream->settings = settings;
}

void jfr_stream_cut(struct jfr_stream *stream) {
    stream->cut = true;
}

static void add_run_since_last(struct jfr_stream *stream, bool last) {
    struct profile *view = &stream->view;
    struct event events[EVENT_COUNT];
    view->events.count = view->events.count < EVENT_COUNT ? view->events.count : EVENT_COUNT;
    for (uint32_t i = 0, of_perf = EVENT_PERF; i < view->events.count; i++) {
        const enum event_id id = profile_event_id(view, i); /* its row can change */
        uint64_t *lost = &stream->lost[id < EVENT_PERF             ? id
                                       : of_perf < EVENT_COUNT - 1 ? of_perf++
                                                                   : of_perf];
        events[i] = view->events.items[i];
        events[i].lost -= *lost;
        *lost += events[i].lost;
    }
    struct event *const own = view->events.items;
    view->events.items = events;
    view->times.cpu -= stream->cpu;
    stream->cpu += view->times.cpu;
    view->times.stopped -= stream->stopped;
    stream->stopped += view->times.stopped;
    uint64_t notes = 0;
    for (uint32_t i = 0; i < view->notes.count; i++)
        notes = notes * UINT32_MAX + view->notes.items[i];
    uint32_t empty_note = 0; /* cancels the earlier notes */
    view->notes.items = view->notes.count ? view->notes.items : &empty_note;
    view->notes.count = notes == stream->notes ? 0 : view->notes.count + !view->notes.count;
    stream->notes = notes;
    jfr_add_run(&stream->chunk, last);
    view->events.items = own;
    view->notes.items = NULL;
}

static bool is_full(const struct jfr_stream *stream) {
    const struct report_settings *settings = stream->settings;
    return (settings->chunk_bytes &&
            stream->size + stream->chunk.out.size - stream->chunk_offset >= settings->chunk_bytes) ||
           (settings->chunk_time && stream->end - stream->chunk.start >= settings->chunk_time);
}

/* The file is opened each time, so that one which was moved away or replaced is left alone. */
static bool save(struct jfr_stream *stream, struct error *error) {
    struct jfr_chunk *chunk = &stream->chunk;
    const bool begins_chunk = stream->size == stream->chunk_offset;
    uint8_t header[JFR_HEADER_SIZE];
    jfr_fill_header(begins_chunk ? chunk->out.data : header, chunk,
                    stream->size + chunk->out.size - stream->chunk_offset,
                    stream->pools_offset - stream->chunk_offset, stream->end - chunk->start);
    if (stream->view.jdk_recording.count)
        bytes_add(&chunk->out, stream->view.jdk_recording.items, stream->view.jdk_recording.count);
    if (chunk->out.out_of_memory)
        return fail_memory(error);
    const int fd = safe_open(stream->path, O_WRONLY | O_NONBLOCK | O_CLOEXEC |
                                               (stream->size || stream->is_private ? 0 : O_CREAT | O_TRUNC));
    struct stat file = {0};
    bool saved = (fd >= 0 && fstat(fd, &file) == 0) || fail_errno(error, "Cannot write %s", stream->path);
    if (saved && (stream->size || stream->is_private) &&
        (file.st_ino != stream->inode || (uint64_t)file.st_size != stream->size))
        saved = fail(error, "%s has been replaced", stream->path);
    if (saved) {
        stream->device = file.st_dev;
        stream->inode = file.st_ino;
        saved = (write_at(fd, chunk->out.data, chunk->out.size, stream->size) &&
                 (begins_chunk || write_at(fd, header, sizeof header, stream->chunk_offset))) ||
                fail_errno(error, "Cannot write %s", stream->path);
        if (!saved)
            (void)!(stream->size ? ftruncate(fd, (off_t)stream->size) : unlink(stream->path));
    }
    if (fd >= 0)
        close(fd);
    stream->size += chunk->out.size;
    return saved;
}

/* JFR needs one event for each sample. Only wall-clock samples are written in batches. */
bool jfr_check_size(const struct profile *profile, const struct report_settings *settings, uint32_t most,
                    struct error *error) {
    uint64_t events = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        const bool batched = !settings->unbatched && profile_event_id(profile, sample->event) == EVENT_WALL;
        events = saturated_sum(events, batched ? sample->count / INT32_MAX + 1 : sample->count);
    }
    return events <= most || fail(error,
                                  "A JFR output can have %u samples at most. If the counts are "
                                  "really nanoseconds or bytes, use pprof",
                                  most);
}

/* Adds the pools to the events that the chunk has gained, and saves them. */
static bool save_piece(struct jfr_stream *stream, bool ends_chunk, struct error *error) {
    struct jfr_chunk *chunk = &stream->chunk;
    const bool begins_chunk = stream->size == stream->chunk_offset;
    const uint64_t pools_offset = stream->size + chunk->out.size;
    jfr_add_pools(&chunk->pools, &chunk->out, stream->end - chunk->tick_origin,
                  begins_chunk || ends_chunk ? 0 : pools_offset - stream->pools_offset);
    stream->pools_offset = pools_offset;
    const bool saved = chunk->out.out_of_memory ? fail_memory(error) : save(stream, error);
    free(chunk->out.data);
    chunk->out = (struct bytes){0};
    if (ends_chunk) {
        jfr_clear_pools(&chunk->pools);
        stream->chunk_offset = stream->size;
        stream->notes = 0;
        stream->cut = false;
    }
    return saved;
}

/* A chunk lists its events at its start. A preloaded agent gets more when it meets a JVM. */
static bool end_chunk_if_events_differ(struct jfr_stream *stream, struct error *error) {
    struct profile *view = &stream->view;
    const uint64_t before = stream->events;
    stream->events = 0;
    for (uint32_t i = 0; i < view->events.count; i++)
        stream->events = stream->events * UINT32_MAX + profile_event_id(view, i) + 1;
    if (stream->events == before || stream->size == stream->chunk_offset)
        return true;
    const uint32_t of_jdk = view->jdk_recording.count;
    view->jdk_recording.count = 0;
    const bool was_cut = stream->cut, saved = save_piece(stream, true, error);
    stream->cut = was_cut; /* that is for the end of this piece */
    view->jdk_recording.count = of_jdk;
    return saved;
}

static bool append_view(struct jfr_stream *stream, bool last, struct error *error) {
    struct jfr_chunk *chunk = &stream->chunk;
    const struct profile_times span = profile_span(&stream->view);
    if (stream->size == stream->chunk_offset) {
        *chunk =
            (struct jfr_chunk){.profile = &stream->view, .start = stream->end ? stream->end : span.start};
        jfr_begin_chunk(chunk, stream->settings, stream->dropped + stream->size);
    }
    stream->end = span.start + span.duration > stream->end ? span.start + span.duration : stream->end;
    jfr_add_samples(chunk);
    const bool ends_chunk = last || stream->cut || is_full(stream);
    if (last)
        jfr_add_log(chunk);
    add_run_since_last(stream, last);
    return save_piece(stream, ends_chunk, error);
}

bool jfr_stream_append(struct jfr_stream *stream, const struct profile *profile, bool last,
                       struct error *error) {
    if (!jfr_check_size(profile, stream->settings, MOST_JFR_EVENTS, error))
        return false;
    const bool saved =
        (profile_select_again(profile, stream->settings, NULL, &stream->matches, &stream->view) ||
         fail_memory(error)) &&
        end_chunk_if_events_differ(stream, error) && append_view(stream, last, error);
    profile_view_free(&stream->view);
    return saved;
}

bool jfr_append_chunk(const struct profile *profile, const struct report_settings *settings,
                      uint64_t *file_size, struct writer *out) {
    struct profile selected;
    struct jfr_chunk chunk = {.profile = &selected};
    chunk.out.out_of_memory = !profile_select(profile, settings, NULL, &selected);
    const struct profile_times span = profile_span(&selected);
    chunk.start = span.start;
    jfr_begin_chunk(&chunk, settings, *file_size);
    jfr_add_run(&chunk, true);
    jfr_add_log(&chunk);
    jfr_add_samples(&chunk);
    const size_t pools_offset = chunk.out.size;
    jfr_add_pools(&chunk.pools, &chunk.out, chunk.start - chunk.tick_origin, 0);
    jfr_clear_pools(&chunk.pools);
    if (!chunk.out.out_of_memory) {
        jfr_fill_header(chunk.out.data, &chunk, chunk.out.size, pools_offset, span.duration);
        writer_add(out, chunk.out.data, chunk.out.size);
        if (profile->jdk_recording.count)
            writer_add(out, profile->jdk_recording.items, profile->jdk_recording.count);
        *file_size += chunk.out.size + profile->jdk_recording.count;
    }
    profile_view_free(&selected);
    free(chunk.out.data);
    return !chunk.out.out_of_memory;
}

bool write_jfr(const struct profile *profile, const struct report_settings *settings, struct writer *out) {
    return jfr_append_chunk(profile, settings, &(uint64_t){0}, out);
}

#include "sink/file_sink.h"

#include "base/output.h"
#include "format/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *present_name(const struct file_sink *file, struct error *error) {
    return file->name(file->context, file->last_name.time, file->files_written + file->numbers_skipped,
                      error);
}

/* When the file was written, or 0 if the name is free. Our own checkpoint is there to be replaced. */
static uint64_t taken_since(const struct file_sink *file, const char *path_or_null) {
    struct stat old;
    if (!path_or_null || (file->checkpoint && strcmp(file->checkpoint, path_or_null) == 0) ||
        lstat(path_or_null, &old) != 0)
        return 0;
    return 1 + (uint64_t)old.st_mtim.tv_sec * SECOND + (uint64_t)old.st_mtim.tv_nsec;
}

static void skip_taken_names(struct file_sink *file) {
    const bool is_numbered = file_pattern_has(file->options->file, 'n');
    char *first = present_name(file, &(struct error){0});
    uint64_t oldest = taken_since(file, first);
    unsigned long skipped_to_oldest = file->numbers_skipped;
    for (bool came_round = false; oldest && !came_round;) {
        if (is_numbered)
            file->numbers_skipped++;
        else
            file->last_name.time++;
        char *path = present_name(file, &(struct error){0});
        const uint64_t since = taken_since(file, path);
        came_round = path && strcmp(path, first) == 0;
        free(path);
        if (since < oldest) {
            oldest = since;
            skipped_to_oldest = file->numbers_skipped;
        }
    }
    file->numbers_skipped = skipped_to_oldest;
    free(first);
}

char *file_sink_path(struct file_sink *file, struct error *error) {
    file_pattern_time(&file->last_name, file->files_written);
    if (file->options->dump_when.any)
        skip_taken_names(file);
    return present_name(file, error);
}

static void close_stream(struct sink *sink) {
    struct file_sink *file = (struct file_sink *)sink;
    jfr_stream_free(file->stream);
    file->stream = NULL;
}

static char *path_if_growing(struct file_sink *file) {
    return options_grow_jfr_file(file->options) ? file_sink_path(file, &(struct error){0}) : NULL;
}

static bool begin(struct sink *sink) {
    struct file_sink *file = (struct file_sink *)sink;
    close_stream(sink);
    char *path = path_if_growing(file);
    file->stream = path ? jfr_stream_new(path, &file->options->report) : NULL;
    free(path);
    return file->stream != NULL;
}

bool file_sink_continue(struct file_sink *file, struct jfr_stream *earlier) {
    char *path = path_if_growing(file);
    const bool continues = path && jfr_stream_is_at(earlier, path);
    free(path);
    if (continues) {
        jfr_stream_reopen(earlier, &file->options->report);
        file->stream = earlier;
    }
    return continues;
}

static bool append(struct sink *sink, const struct profile *piece, bool is_last, struct error *error) {
    struct file_sink *file = (struct file_sink *)sink;
    const bool added = file->stream ? jfr_stream_append(file->stream, piece, is_last, error)
                                    : fail(error, "The file could not be added to");
    if (!added)
        close_stream(sink);
    file->files_written += added && is_last;
    sink->outcome = SINK_SAVED;
    return added;
}

/* A name with the time in it differs from one save to the next. */
static void remove_checkpoint(const struct file_sink *file, const char *successor) {
    if (file->checkpoint && strcmp(file->checkpoint, successor) != 0)
        unlink(file->checkpoint);
}

void file_sink_checkpoint(struct file_sink *file, const struct profile *profile) {
    struct error ignored;
    struct stat old;
    char *path = file_sink_path(file, &ignored);
    if (!path || (lstat(path, &old) == 0 && !S_ISREG(old.st_mode)) ||
        !report_save(profile, &file->options->report, path, &ignored)) {
        free(path);
        return;
    }
    remove_checkpoint(file, path);
    free(file->checkpoint);
    file->checkpoint = path;
}

static void close_sink(struct sink *sink) {
    struct file_sink *file = (struct file_sink *)sink;
    close_stream(sink);
    free(file->checkpoint);
    file->checkpoint = NULL;
}

static bool finish(struct sink *sink, const struct profile *whole, bool more_follow, struct error *error) {
    (void)more_follow;
    struct file_sink *file = (struct file_sink *)sink;
    char *path = file_sink_path(file, error);
    const bool saved = path && report_save(whole, &file->options->report, path, error);
    if (saved)
        remove_checkpoint(file, path);
    close_sink(sink);
    struct stat written;
    sink->outcome =
        saved && stat(path, &written) == 0 && written.st_size == 0 ? SINK_SAVED_NO_BYTES : SINK_SAVED;
    file->files_written++;
    free(path);
    return saved;
}

static bool reply(struct sink *sink, const char *text, struct error *error) {
    char *path = file_sink_path((struct file_sink *)sink, error);
    struct output output;
    const bool opened = path && output_open(&output, path, error);
    free(path);
    if (opened)
        writer_add_text(&output.writer, text);
    return opened && output_commit(&output, error);
}

struct file_sink file_sink_new(const struct options *options, file_namer *name, const void *context) {
    return (struct file_sink){
        .sink = {begin, append, finish, reply, .close = close_sink, .pieces_make_file = true},
        options,
        name,
        context};
}

/* Writes a Java Flight Recorder file: in whole chunks, or as a file that grows during a run. */
#pragma once
#include "base/error.h"
#include "base/settings.h"
#include "base/writer.h"
#include "profile/profile.h"

/* Appends one whole chunk. The profile may have no samples.
 * `*file_size` is how many bytes come before the chunk, and is advanced.
 * False, with nothing written, when memory runs out; the writer keeps its own errors. */
bool jfr_append_chunk(const struct profile *profile, const struct report_settings *settings,
                      uint64_t *file_size, struct writer *out);

/* A recording that grows on disk, and is a valid file after every addition. */
struct jfr_stream;

/* The caller owns the result, which is NULL if the path names something other than a regular file. It borrows
 * the settings. The file is emptied by the first addition. */
struct jfr_stream *jfr_stream_new(const char *path, const struct report_settings *settings);
void jfr_stream_free(struct jfr_stream *stream_or_null);

/* Makes or empties the file ahead of the first addition, which reports any failure. */
void jfr_stream_create(struct jfr_stream *stream);

/* Creates the file, which must be new, so that only its owner may read it. */
bool jfr_stream_create_private(struct jfr_stream *stream, struct error *error);

/* Lets a private file go on with the profile of another segment. Returns the position at which that will
 * begin. Call it only between two chunks. */
uint64_t jfr_stream_begin_profile(struct jfr_stream *stream);

/* Replaces a private file with a copy that begins at such a position. Call it only between two chunks. */
bool jfr_stream_drop_before(struct jfr_stream *stream, uint64_t position, struct error *error);

/* Whether the path names the stream's file, and nobody else has changed that file. */
bool jfr_stream_is_at(const struct jfr_stream *stream, const char *path);

/* Reopens a finished stream, for another profile of the same run with other settings. */
void jfr_stream_reopen(struct jfr_stream *stream, const struct report_settings *settings);

/* The next addition ends its chunk. */
void jfr_stream_cut(struct jfr_stream *stream);

/* `profile` has the samples that are new, and the times and losses so far. Its other tables may only grow.
 * After a failure the file is as it was before, and the stream can only be freed. */
bool jfr_stream_append(struct jfr_stream *stream, const struct profile *profile, bool last,
                       struct error *error);

/* The events are made in memory, and a target can claim any count. This many take several GB. */
enum { MOST_JFR_EVENTS = 500000000 };
bool jfr_check_size(const struct profile *profile, const struct report_settings *settings, uint32_t most,
                    struct error *error);

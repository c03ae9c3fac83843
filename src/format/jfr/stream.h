/* A recording that grows on disk during a run, and is a valid file after every addition. */
#pragma once
#include "base/error.h"
#include "base/settings.h"
#include "profile/profile.h"

struct jfr_stream;

/* The caller owns the result, which is NULL if the path names something other than a regular file. It borrows
 * the settings. The file is emptied by the first addition. */
struct jfr_stream *jfr_stream_new(const char *path, const struct report_settings *settings);
void jfr_stream_free(struct jfr_stream *stream_or_null);

/* `profile` has the samples that are new, and the times and losses so far. Its other tables may only grow.
 * After a failure the file is as it was before, and the stream can only be freed. */
bool jfr_stream_append(struct jfr_stream *stream, const struct profile *profile, bool last,
                       struct error *error);

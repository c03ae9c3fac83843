/* Writes each profile to the file that the options name. A JFR file grows piece by piece. The agent and the
 * relay both use this. */
#pragma once
#include "format/jfr/file.h"
#include "options/file_pattern.h"
#include "options/options.h"
#include "sink/sink.h"

/* Expands the file's pattern, for the caller to free, or gives NULL. */
typedef char *file_namer(const void *context, time_t time, unsigned long sequence, struct error *error);

struct file_sink {
    struct sink sink;
    const struct options *options; /* borrowed */
    file_namer *name;
    const void *context;
    unsigned long files_written, numbers_skipped; /* their sum is the next %n */
    struct loop_name last_name;
    char *checkpoint;          /* owned: the path of the latest one, until a file takes its place; or NULL */
    struct jfr_stream *stream; /* owned: the JFR file that grows, or has just been finished; or NULL */
};

struct file_sink file_sink_new(const struct options *options, file_namer *name, const void *context);

/* Of the next file. For the caller to free, or NULL. With dumpwhen, it passes over the names of files that
 * are there, such as those from before a restart. If %n{MAX} has no number left, it takes the oldest file's.
 */
char *file_sink_path(struct file_sink *file, struct error *error);

#define NOTE_OF_UNFINISHED_RUN                                                                               \
    "This profile was saved before the run's end: the process was killed, or is still running"

/* Saves what there is so far as the next file, if that can be replaced later. */
void file_sink_checkpoint(struct file_sink *file, const struct profile *profile);

/* In place of `begin`: goes on with an earlier run's JFR file, if that is the next file. It then owns the
 * stream. */
bool file_sink_continue(struct file_sink *file, struct jfr_stream *earlier);

#include "cli/output/relay.h"

#include "base/clock.h"
#include "base/proc.h"
#include "cli/attach/reserve.h"
#include "cli/output/file_name.h"
#include "cli/terminal/interrupt.h"
#include "format/jfr/stream.h"
#include "format/report.h"
#include "format/wire.h"
#include "options/file_pattern.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

struct relay {
    struct link *link;
    const struct options *options;
    uint64_t began;
    unsigned long files_written;
    struct loop_name last_name;

    /* Of a JFR file that grows */
    struct reserve pieces;
    struct jfr_stream *stream;
    bool stream_failed;
};

/* One for each loop that can have come by now, and one for the end. */
static bool expects_a_file(const struct relay *relay) {
    enum { SHORTEST_DAY = 23 * 3600 };
    const struct when loop = relay->options->loop;
    const uint64_t period = loop.of_day ? SHORTEST_DAY * SECOND : when_span(loop);
    return relay->files_written <= (period ? (clock_now() - relay->began) / period + 2 : 0);
}

static char *next_path(struct relay *relay, struct error *error) {
    return file_name_for(relay->options->file, relay->link->process.pid,
                         file_pattern_time(&relay->last_name, relay->files_written), relay->files_written,
                         error);
}

static bool save_whole(struct relay *relay, const struct message *message, struct error *error) {
    struct profile *profile = wire_read(message->body, message->size, error);
    char *path = profile ? next_path(relay, error) : NULL;
    const bool saved = path && report_save(profile, &relay->options->report, path, error);
    free(path);
    profile_free(profile);
    return saved;
}

static void add_piece(struct relay *relay, const struct message *message) {
    const struct report_settings *settings = &relay->options->report;
    struct error ignored;
    if (!relay->stream && !relay->stream_failed && settings->format == FORMAT_JFR) {
        char *path = next_path(relay, &ignored);
        relay->stream = path ? jfr_stream_new(path, settings) : NULL;
        free(path);
    }
    relay->stream_failed |= !relay->stream;
    if (relay->stream_failed)
        return;
    reserve_add(&relay->pieces, message->body, message->size);
    struct profile *profile = relay->pieces.merger.profile;
    relay->stream_failed =
        !profile || !wire_is_whole(profile) ||
        !jfr_stream_append(relay->stream, profile, message->type == MESSAGE_LAST_PIECE, &ignored);
    if (profile)
        profile->samples.count = profile->user_events.count = profile->user_bytes.count = 0;
}

/* If this fails, the agent sends the whole profile. */
static bool end_stream(struct relay *relay, struct error *error) {
    const bool whole = !relay->stream_failed || fail(error, "The file could not be added to");
    jfr_stream_free(relay->stream);
    profile_free(reserve_take(&relay->pieces));
    relay->stream = NULL;
    relay->stream_failed = false;
    return whole;
}

static void take(struct relay *relay, const struct message *message) {
    if (message->type == MESSAGE_PIECE || message->type == MESSAGE_LAST_PIECE)
        add_piece(relay, message);
    if (message->type != MESSAGE_PROFILE && message->type != MESSAGE_LAST_PIECE)
        return;
    struct error error;
    const bool streamed = end_stream(relay, &error);
    const bool saved = message->type == MESSAGE_PROFILE ? save_whole(relay, message, &error) : streamed;
    relay->files_written += saved;
    channel_send_text(relay->link->channel, saved ? MESSAGE_REPLY : MESSAGE_ERROR, saved ? "" : error.text);
}

/* Whoever reads the CLI's output must see its end, and no folder is kept busy. */
static void leave_the_caller(int channel) {
    setsid();
    prctl(PR_SET_NAME, "sonde-relay");
    (void)!chdir("/");
    pid_list open_ones = {0};
    proc_list_ids(proc_path(PROC_SELF, "fd").text, &open_ones);
    for (uint32_t i = 0; i < open_ones.count; i++)
        if (open_ones.items[i] > STDERR_FILENO && open_ones.items[i] != channel)
            close(open_ones.items[i]);
    free(open_ones.items);
    const int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fd != channel)
            dup2(nowhere, fd);
    interrupt_catch();
}

pid_t relay_start(struct link *link, const struct options *options, struct error *error) {
    const pid_t child = fork();
    if (child < 0)
        fail_errno(error, "The run has begun, but no process could be started to write its file");
    if (child != 0)
        return child;
    leave_the_caller(link->channel);
    struct relay relay = {link, options, .began = clock_now()};
    struct message message;
    while (expects_a_file(&relay) && !interrupt_is_waiting() &&
           wait_for(link->channel, -1, UINT64_MAX) == WOKEN_BY_FIRST &&
           reception_take(&link->reception, link->channel, &message, error)) {
        take(&relay, &message);
        free(message.body);
    }
    _exit(EXIT_SUCCESS);
}

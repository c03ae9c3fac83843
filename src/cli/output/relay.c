#include "cli/output/relay.h"

#include "base/clock.h"
#include "base/proc.h"
#include "cli/attach/partial_profile.h"
#include "cli/output/saving.h"
#include "cli/terminal/interrupt.h"
#include "format/wire.h"
#include "sink/file_sink.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

struct relay {
    struct agent_connection *connection;
    const struct options *options;
    const char *pattern; /* of the file, with its variables filled in */
    uint64_t began;
    struct file_sink file;
    struct partial_profile pieces; /* of a JFR file that grows, or in case the process is killed */
    bool window_goes_on;           /* after the profile that comes next */
};

/* One for each loop or incident that can have come by now, and one for the end. */
static bool expects_a_file(const struct relay *relay) {
    enum { SHORTEST_DAY = 23 * 3600 };
    const struct when loop = relay->options->loop;
    const uint64_t period = relay->options->dump_when.any ? dump_gap(relay->options->sampling.window)
                            : loop.of_day                 ? SHORTEST_DAY * SECOND
                                                          : when_span(loop);
    return relay->file.files_written <= (period ? (clock_now() - relay->began) / period + 2 : 0);
}

static char *name_file(const void *context, time_t time, unsigned long sequence, struct error *error) {
    const struct relay *relay = context;
    return file_name_for(relay->pattern, relay->connection->process.pid, time, sequence, error);
}

static bool save_whole(struct relay *relay, const struct message *message, struct error *error) {
    struct profile *profile = wire_read(message->body, message->size, error);
    const bool saved = profile && relay->file.sink.finish(&relay->file.sink, profile, false, error);
    profile_free(profile);
    return saved;
}

/* If the last piece fails, the agent sends the whole profile. */
static bool add_piece(struct relay *relay, const struct message *message, struct error *error) {
    struct sink *sink = &relay->file.sink;
    if (!relay->pieces.merger.profile)
        sink->begin(sink);
    partial_profile_add(&relay->pieces, message->body, message->size);
    struct profile *profile = relay->pieces.merger.profile;
    if (!profile || !wire_is_whole(profile)) {
        sink->close(sink);
        return fail_memory(error);
    }
    const bool added = sink->append(sink, profile, message->type == MESSAGE_LAST_PIECE, error);
    profile_begin_piece(profile);
    return added;
}

static void take(struct relay *relay, const struct message *message) {
    struct error error = {0};
    if (message->type == MESSAGE_PIECE && !options_grow_jfr_file(relay->options))
        partial_profile_add(&relay->pieces, message->body, message->size);
    else if (message->type == MESSAGE_PIECE)
        add_piece(relay, message, &error);
    else if (message->type == MESSAGE_SLICE)
        partial_profile_begin_slice(&relay->pieces);
    else if (message->type == MESSAGE_PERIOD)
        relay->window_goes_on = relay->options->sampling.window;
    if (message->type != MESSAGE_PROFILE && message->type != MESSAGE_LAST_PIECE)
        return;
    if ((message->type == MESSAGE_PROFILE ? save_whole : add_piece)(relay, message, &error))
        error.code = ERROR_NONE;
    if (!relay->window_goes_on)
        partial_profile_clear(&relay->pieces);
    relay->window_goes_on = false;
    channel_send(relay->connection->channel, MESSAGE_REPLY, &error, sizeof error);
}

static void save_unfinished(struct relay *relay) {
    struct profile *profile = options_grow_jfr_file(relay->options)
                                  ? NULL
                                  : partial_profile_take(&relay->pieces, relay->options->sampling.window);
    if (profile) {
        profile_add_note(profile, NOTE_OF_UNFINISHED_RUN);
        file_sink_checkpoint(&relay->file, profile);
    }
    profile_free(profile);
}

/* Whoever reads the CLI's output must see its end, and no folder is kept busy. */
static void detach_from_caller(int channel) {
    setsid();
    prctl(PR_SET_NAME, "sonde-relay");
    (void)!chdir("/");
    pid_list descriptors = {0};
    proc_list_ids(proc_path(PROC_SELF, "fd").text, &descriptors);
    for (uint32_t i = 0; i < descriptors.count; i++)
        if (descriptors.items[i] > STDERR_FILENO && descriptors.items[i] != channel)
            close(descriptors.items[i]);
    free(descriptors.items);
    const int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fd != channel)
            dup2(nowhere, fd);
    interrupt_catch();
}

pid_t relay_start(struct agent_connection *connection, const struct options *options, struct error *error) {
    char *pattern = file_pattern_for(options->file, connection->process.pid, error);
    const pid_t child = pattern ? fork() : -1;
    if (pattern && child < 0)
        fail_errno(error, "The run has begun, but no process could be started to write its file");
    if (child != 0) {
        free(pattern);
        return child;
    }
    detach_from_caller(connection->channel);
    struct relay relay = {connection, options, pattern, .began = clock_now()};
    relay.file = file_sink_new(options, name_file, &relay);
    struct message message;
    while (expects_a_file(&relay) && !interrupt_is_waiting() &&
           wait_for(connection->channel, -1, UINT64_MAX) == WOKEN_BY_FIRST &&
           bounded_receive(&connection->limits, connection->channel, &message, error)) {
        take(&relay, &message);
        free(message.body);
    }
    save_unfinished(&relay);
    _exit(EXIT_SUCCESS);
}

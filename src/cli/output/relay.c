#include "cli/output/relay.h"

#include "base/clock.h"
#include "base/output.h"
#include "base/proc.h"
#include "base/rootfs.h"
#include "base/text.h"
#include "cli/attach/partial_profile.h"
#include "cli/output/saving.h"
#include "cli/target/impersonate.h"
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
    return file_name_for(relay->options->file, relay->connection->process.pid, time, sequence, error);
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

pid_t relay_start(struct agent_connection *connection, const struct options *options, struct error *error) {
    const pid_t child = fork();
    if (child < 0)
        fail_errno(error, "The run has begun, but no process could be started to write its file");
    if (child != 0)
        return child;
    detach_from_caller(connection->channel);
    struct relay relay = {connection, options, .began = clock_now()};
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

struct view {
    bool has_folder, is_ours, may_write;
};

static struct view view_from_inside(const struct process *process, const char *path) {
    struct view view = {0};
    struct impersonation impersonation;
    struct error ignored;
    char *name = strndup(path, (size_t)(file_name_of(path) - path));
    const int root = process_open_root(process);
    if (name && impersonate(&impersonation, process, &ignored)) {
        const int folder = rootfs_find(root, name, S_IFDIR);
        const bool exists = faccessat(folder, file_name_of(path), F_OK, AT_EACCESS) == 0;
        view.may_write = faccessat(folder, exists ? file_name_of(path) : ".", W_OK, AT_EACCESS) == 0;
        impersonation_end(&impersonation);
        view.has_folder = folder >= 0;
        view.is_ours = descriptor_is(folder, name);
        close(folder);
    }
    close(root);
    free(name);
    return view;
}

/* Paths such as /dev/stdout are the target's own streams. */
static bool is_plain_file(const char *path) {
    struct stat file;
    return !starts_with(path, "/dev/std") && !starts_with(path, "/dev/fd/") &&
           !starts_with(path, "/proc/self/") && (stat(path, &file) != 0 || S_ISREG(file.st_mode));
}

enum file_writer choose_file_writer(const char *pattern, pid_t pid) {
    struct process process;
    struct error ignored;
    char *path =
        process_read(&process, pid, &ignored) ? file_name_for(pattern, pid, time(NULL), 0, &ignored) : NULL;
    enum file_writer writer = WRITTEN_BY_TARGET;
    if (path && *path == '/' && is_plain_file(path)) {
        const struct view view = view_from_inside(&process, path);
        const bool names_it_alike = process.inner_pid == pid || !strstr(pattern, "%p");
        if (!(view.is_ours && view.may_write && names_it_alike))
            writer = output_check(path, &ignored)       ? WRITTEN_BY_RELAY
                     : view.has_folder && !view.is_ours ? WRITTEN_IN_TARGETS_FOLDER
                                                        : WRITTEN_BY_TARGET;
    }
    free(path);
    return writer;
}

#include "cli/command.h"

#include "base/channel.h"
#include "base/clock.h"
#include "base/output.h"
#include "base/proc.h"
#include "base/text.h"
#include "cli/interrupt.h"
#include "cli/link.h"
#include "cli/progress.h"
#include "cli/reserve.h"
#include "format/report.h"
#include "format/summary.h"
#include "format/wire.h"
#include "options/file_pattern.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRESS_PERIOD (400 * MILLISECOND)

struct command {
    const struct arguments *arguments;
    char *path; /* NULL for standard output */
    struct link link;
    struct profile *profile;
    char *reply;
    uint64_t samples;
    struct reserve reserve;
    uint64_t asked_at, reserve_asked_at; /* for progress: the last time, and the last that brought a piece */
    bool awaits_progress, connection_broke, target_exits, target_died;
};

/* What the target says reaches the terminal as plain text. */
static char *printable(const char *bytes, size_t size) {
    char *text = text_to_utf8(bytes, size);
    if (text)
        text_make_plain_lines(text);
    return text;
}

static bool take_message(struct command *command, const struct message *message, struct error *error) {
    if (message->type == MESSAGE_PROFILE) {
        profile_free(command->profile);
        command->profile = wire_read(message->body, message->size, error);
        return command->profile != NULL;
    }
    if (message->type == MESSAGE_PIECE) {
        reserve_add(&command->reserve, message->body, message->size);
        command->reserve_asked_at = command->asked_at;
        return true;
    }
    command->awaits_progress &= message->type != MESSAGE_PROGRESS;
    if (message->type == MESSAGE_EXITING)
        return command->target_exits = true;
    char *text = printable(message->body, message->size);
    if (!text)
        return fail_memory(error);
    if (message->type == MESSAGE_REPLY && !command->reply) {
        command->reply = text;
        return true;
    }
    if (message->type == MESSAGE_LOG)
        fputs(text, stderr);
    else if (message->type == MESSAGE_PROGRESS)
        command->samples = strtoull(text, NULL, 10);
    else
        fail(error, "%s", text);
    free(text);
    return message->type == MESSAGE_LOG || message->type == MESSAGE_PROGRESS;
}

static bool explain_lost_channel(const struct command *command, struct error *error) {
    const pid_t pid = command->link.process.pid;
    if (command->target_exits)
        return fail(error, "Process exited, and could not wait for sonde to take its profile");
    if (!command->reply)
        return fail(error, "Process exited, or gave up waiting for sonde, before it could send an answer");
    return fail(error, "Process %d exited before it could send its profile: it was killed, or it crashed",
                pid);
}

/* The channel closes a moment before the process is seen to have ended. One that lives still has its data. */
static bool fall_back_on_reserve(struct command *command) {
    /* The agent holds samples back for up to half a second. */
    const uint64_t limit = clock_now() + SECOND / 2, missing = limit - command->reserve_asked_at;
    while (command->reserve.merger.profile && !process_has_ended(command->link.process.pid) &&
           clock_now() < limit)
        clock_sleep(5 * MILLISECOND);
    command->profile = reserve_take(&command->reserve);
    if (!command->profile)
        return false;
    command->target_died = !command->target_exits && process_has_ended(command->link.process.pid);
    char note[160];
    snprintf(note, sizeof note, "%s. Up to the last %" PRIu64 " s is missing, and any live objects",
             command->target_died    ? "The process was killed, or crashed"
             : command->target_exits ? "The process exited, and could not wait for sonde"
                                     : "The connection to the process broke",
             missing / SECOND + 1);
    profile_add_note(command->profile, note);
    command->target_exits |= command->target_died;
    command->connection_broke = !command->target_exits;
    return true;
}

static bool receive(struct command *command, struct error *error) {
    struct message message;
    if (!channel_receive(command->link.channel, UINT32_MAX, &message))
        return fall_back_on_reserve(command) || explain_lost_channel(command, error);
    const bool taken = take_message(command, &message, error);
    free(message.body);
    return taken;
}

static bool await_message(struct command *command, struct error *error) {
    if (wait_for(command->link.channel, -1, UINT64_MAX) == WOKEN_BY_INTERRUPT)
        return fail(error, "Interrupted while waiting for the target; 'dump' can still fetch its data");
    return receive(command, error);
}

static void ask_for_progress(struct command *command) {
    if (command->awaits_progress)
        return;
    command->asked_at = clock_now();
    command->awaits_progress = channel_send(command->link.channel, MESSAGE_PROGRESS, NULL, 0);
}

/* Returns the word for how the time ended, or NULL on failure. */
static const char *pass_the_time(struct command *command, struct error *error) {
    const uint64_t began = clock_now(), seconds = command->arguments->seconds, end = began + seconds * SECOND;
    uint64_t next_progress = began;
    while (!command->profile) {
        const enum woken woken =
            wait_for(command->link.channel, -1, next_progress < end ? next_progress : end);
        if (woken == WOKEN_BY_INTERRUPT || clock_now() >= end)
            return woken == WOKEN_BY_INTERRUPT ? "Interrupted" : "Done";
        if (woken == WOKEN_BY_FIRST && !receive(command, error))
            return NULL;
        if (woken == WOKEN_BY_TIME) {
            if (progress_is_visible())
                progress_show(clock_now() - began, seconds, command->samples);
            ask_for_progress(command);
            next_progress = clock_now() + PROGRESS_PERIOD;
        }
    }
    return command->target_died        ? "Process was killed, or crashed"
           : command->connection_broke ? "Connection lost"
           : command->target_exits     ? "Process exited"
                                       : "Stopped by another command";
}

static bool collect(struct command *command, struct error *error) {
    fprintf(stderr, "Profiling for %" PRIu64 " seconds\n", command->arguments->seconds);
    const char *ending = pass_the_time(command, error);
    progress_clear();
    /* This fails if the target has just exited, and then its profile is already on the way. */
    channel_send(command->link.channel, MESSAGE_FINISH, NULL, 0);
    while (ending && !command->profile)
        if (!await_message(command, error))
            return false;
    if (ending)
        fprintf(stderr, "%s\n", ending);
    return ending != NULL;
}

static bool output_can_block(const char *path) {
    struct stat file;
    return (path ? stat(path, &file) : fstat(STDOUT_FILENO, &file)) == 0 && !S_ISREG(file.st_mode);
}

static bool save_profile(const struct command *command, struct error *error) {
    const struct options *options = &command->arguments->options;
    if (output_can_block(command->path))
        interrupt_release();
    if (!report_save(command->profile, &options->report, command->path, error)) {
        const struct error cause = *error;
        if (command->target_exits)
            return false;
        return fail(error, "%s. The target still has the data: sonde dump -f FILE %d", cause.text,
                    command->link.process.pid);
    }
    /* Text has the summary at its head. */
    const bool just_shown = !command->path && options->report.format <= FORMAT_TEXT && progress_is_visible();
    char *summary = options->log_level <= LOG_INFO && !just_shown ? summary_text(command->profile) : NULL;
    if (summary) {
        fputs(summary, stderr);
        if (command->path)
            fprintf(stderr, "Wrote %s\n", command->path);
    }
    free(summary);
    return true;
}

static bool save_reply(const struct command *command, struct error *error) {
    if (output_can_block(command->path))
        interrupt_release();
    struct output output;
    if (!output_open(&output, command->path, error))
        return false;
    fprintf(output.stream, "%s%s", command->reply, ends_with(command->reply, "\n") ? "" : "\n");
    return output_commit(&output, error);
}

/* A private /tmp or a container can give the same path another meaning. */
static void warn_of_hidden_file(const struct command *command) {
    const struct options *options = &command->arguments->options;
    const char *file = options->file;
    char *folder = file && *file == '/' ? strndup(file, (size_t)(file_name_of(file) - file)) : NULL;
    char *inner = folder ? process_path(&command->link.process, folder) : NULL;
    struct stat ours, theirs;
    if (inner && stat(inner, &theirs) == 0 &&
        (stat(folder, &ours) != 0 || ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino))
        log_line(&(struct log){stderr, options->log_level}, LOG_WARN,
                 "The target has a %s of its own, and writes there. To get the profile here, use stop or "
                 "dump with -f",
                 folder);
    free(inner);
    free(folder);
}

static bool converse(struct command *command, struct error *error) {
    while (!command->reply)
        if (!await_message(command, error))
            return false;
    const enum action action = command->arguments->options.action;
    if (action == ACTION_COLLECT)
        return collect(command, error) && save_profile(command, error);
    if (action_starts(action)) {
        warn_of_hidden_file(command);
        fputs(command->reply, stderr);
        return true;
    }
    return command->profile ? save_profile(command, error) : save_reply(command, error);
}

/* Before anything starts. A detached run's file is the target's to check. */
static bool prepare_output(struct command *command, pid_t pid, struct error *error) {
    const struct options *options = &command->arguments->options;
    if (!options->file || options->action == ACTION_START || options->action == ACTION_RESUME)
        return true;
    /* Ctrl-C also ends the tee that reads our messages, and that must not cost the file. */
    signal(SIGPIPE, SIG_IGN);
    command->path =
        file_pattern_expand(options->file, &(struct pattern_values){pid, time(NULL), 0, proc_environment});
    return command->path ? output_check(command->path, error) : fail_memory(error);
}

bool command_run(const struct arguments *arguments, pid_t pid, struct error *error) {
    struct command command = {.arguments = arguments};
    bool done = prepare_output(&command, pid, error) &&
                link_open(&command.link, pid, arguments->library, &arguments->options, error);
    if (done) {
        done = converse(&command, error);
        link_close(&command.link);
    }
    profile_free(command.profile);
    profile_free(reserve_take(&command.reserve));
    free(command.reply);
    free(command.path);
    return done;
}

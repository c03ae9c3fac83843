#include "agent/request.h"

#include "base/channel.h"
#include "base/output.h"
#include "base/text.h"
#include "format/report.h"
#include "format/wire.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct request *request_new(int channel) {
    struct request *request = calloc(1, sizeof *request);
    if (request) {
        *request = (struct request){.log = {stdout, LOG_INFO}, .channel = channel, .from_cli = channel >= 0};
        options_init(&request->options);
    }
    return request;
}

/* Takes the path, and gives one for the caller to free, or NULL. */
static char *in_folder(const struct request *request, char *path_or_null) {
    if (!path_or_null || *path_or_null == '/' || !request->folder)
        return path_or_null;
    char *whole;
    const int size = asprintf(&whole, "%s/%s", request->folder, path_or_null);
    free(path_or_null);
    return size < 0 ? NULL : whole;
}

static void close_log(struct request *request) {
    if (request->log.out != stdout && request->log.out != stderr)
        fclose(request->log.out);
    free(request->pending_log);
    request->pending_log = NULL;
    request->log.out = stdout;
}

static ssize_t append_to_file(void *path, const char *bytes, size_t size) {
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return -1;
    const ssize_t written = write(fd, bytes, size);
    close(fd);
    return written;
}

static int forget_path(void *path) {
    free(path);
    return 0;
}

/* It keeps no descriptor, since a shell or a daemon would put a file of its own in that place. */
static FILE *open_log_by_name(const struct request *request) {
    char *path = in_folder(request, strdup(request->options.log));
    FILE *out =
        path && append_to_file(path, "", 0) == 0
            ? fopencookie(path, "a", (cookie_io_functions_t){.write = append_to_file, .close = forget_path})
            : NULL;
    if (!out)
        free(path);
    return out;
}

bool request_open_log(struct request *request, struct error *error) {
    const char *name = request->options.log;
    request->log.threshold = request->options.log_level;
    if (!name)
        return true;
    FILE *out = strcmp(name, "stdout") == 0   ? stdout
                : strcmp(name, "stderr") == 0 ? stderr
                : request->preloaded          ? open_log_by_name(request)
                                              : fopen(name, "ae");
    if (out)
        request->log.out = out;
    return out || fail_errno(error, "Cannot write the log %s", name);
}

void request_free(struct request *request_or_null) {
    struct request *request = request_or_null;
    if (!request)
        return;
    close_log(request);
    if (request->channel >= 0)
        close(request->channel);
    relay_line_close(&request->relay);
    options_clear(&request->options);
    free(request->folder);
    free(request);
}

static char *own_environment(pid_t pid, const char *name) {
    (void)pid;
    const char *value = getenv(name);
    return value ? strdup(value) : NULL;
}

/* out.html becomes out.123.html. */
static char *with_own_pid(char *path) {
    const char *name = file_name_of(path), *extension = name + 1 + strcspn(name + 1, ".");
    char *own;
    const int size = asprintf(&own, "%.*s.%d%s", (int)(extension - path), path, getpid(), extension);
    free(path);
    return size < 0 ? NULL : own;
}

char *request_file_path(struct request *request, struct error *error) {
    char *path = file_pattern_expand(
        request->options.file,
        &(struct pattern_values){getpid(), file_pattern_time(&request->last_name, request->files_written),
                                 request->files_written, own_environment});
    if (path && *file_name_of(path) && request->in_descendant && !strstr(request->options.file, "%p"))
        path = with_own_pid(path);
    path = in_folder(request, path);
    if (!path)
        fail_memory(error);
    return path;
}

bool request_check_file(struct request *request, struct error *error) {
    if (!request->options.file || request->options.action == ACTION_COLLECT || request->in_descendant ||
        request->relay.wanted)
        return true;
    char *path = request_file_path(request, error);
    const bool writable = path && output_check(path, error);
    free(path);
    return writable;
}

static bool send_last_message(struct request *request, enum message_type type, const char *text) {
    if (request->pending_log && request->pending_log_size) {
        channel_send(request->channel, MESSAGE_LOG, request->pending_log, request->pending_log_size);
        rewind(request->log.out);
        fflush(request->log.out);
    }
    return channel_send_text(request->channel, type, text);
}

static bool save_text(struct request *request, const char *text, struct error *error) {
    char *path = request_file_path(request, error);
    struct output output;
    const bool opened = path && output_open(&output, path, error);
    free(path);
    if (opened)
        fputs(text, output.stream);
    return opened && output_commit(&output, error);
}

static bool answer_caller(const struct request *request, const char *text) {
    const struct options *options = &request->options;
    const bool saved = options->file && !action_starts(options->action);
    fputs(!saved ? text : options->report.format == FORMAT_JFR ? "" : "OK", request->reply->out);
    request->reply->outcome = OUTCOME_DONE;
    return true;
}

bool request_answer(struct request *request, const char *text, struct error *error) {
    if (request->channel >= 0)
        return send_last_message(request, MESSAGE_REPLY, text) || fail(error, "The CLI has gone");
    const enum action action = request->options.action;
    if (request->options.file && !action_starts(action) && action != ACTION_STOP && action != ACTION_DUMP)
        return save_text(request, text, error) && (!request->reply || answer_caller(request, ""));
    if (request->reply)
        return answer_caller(request, text);
    if (request->log.threshold <= LOG_INFO) {
        fputs(text, request->log.out);
        fflush(request->log.out);
    }
    return true;
}

void request_refuse(struct request *request, const struct error *error) {
    const int launcher = request_is_launched(request) ? launcher_connect(&request->launcher) : -1;
    if (launcher >= 0) {
        channel_send_text(launcher, MESSAGE_ERROR, error->text);
        close(launcher);
    } else if (request->channel >= 0)
        send_last_message(request, MESSAGE_ERROR, error->text);
    else if (request->reply)
        request->reply->error = *error;
    else
        log_line(&request->log, LOG_ERROR, "%s", error->text);
}

bool request_wants_profile(const struct request *request) {
    if (request->channel >= 0 || request_is_launched(request))
        return true;
    if (request->from_call && !request->reply)
        return request->options.file;
    /* A CLI that has gone takes its output with it, unless it asked us to write the file. */
    if (request->from_cli)
        return request->options.file && request->options.action != ACTION_COLLECT;
    return request->options.file || (request->options.report.format && !request->in_descendant);
}

bool request_send(const struct request *request, enum message_type type, const struct profile *profile,
                  struct wire_mark *mark, struct error *error) {
    if (request->channel >= 0)
        return wire_send(request->channel, type, profile, mark, error);
    if (request->relay.wanted)
        return relay_line_send(&request->relay, type, profile, mark, error);
    const int launcher = launcher_connect(&request->launcher);
    if (launcher < 0)
        return fail(error, "The CLI has gone");
    const bool sent = wire_send(launcher, type, profile, mark, error);
    close(launcher);
    return sent;
}

bool request_deliver(struct request *request, const struct profile *profile, struct error *error) {
    const struct report_settings *settings = &request->options.report;
    if (request->channel >= 0 || request_is_launched(request) || request->relay.wanted)
        return request_send(request, MESSAGE_PROFILE, profile, &(struct wire_mark){0}, error);
    if (!request->options.file) {
        FILE *out = request->reply                                ? request->reply->out
                    : request->preloaded && !request->options.log ? stdout
                                                                  : request->log.out;
        const bool written = report_write(profile, settings, out, error);
        fflush(out);
        return written;
    }
    char *path = request_file_path(request, error);
    const bool saved = path && report_save(profile, settings, path, error);
    struct stat file;
    request->last_file_is_empty = saved && stat(path, &file) == 0 && file.st_size == 0;
    request->files_written++;
    free(path);
    return saved;
}

void request_detach(struct request *request) {
    request->reply = NULL;
    if (request->channel < 0)
        return;
    if (request->relay.wanted)
        relay_line_take(&request->relay, request->channel);
    else
        close(request->channel);
    request->channel = -1;
    close_log(request);
    struct error ignored;
    if (!request->options.log || !request_open_log(request, &ignored))
        request->log.threshold = LOG_NONE;
}

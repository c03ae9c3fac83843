#include "agent/request.h"

#include "base/channel.h"
#include "base/output.h"
#include "format/report.h"
#include "format/wire.h"
#include "options/file_pattern.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A CLI that is stopped holds up the JVM's attach listener, or its exit, for at most twice this. */
enum { PATIENCE_SECONDS = 3, MAX_COMMAND_BYTES = 1 << 20 };

static struct request *new_request(int channel) {
    struct request *request = calloc(1, sizeof *request);
    if (request) {
        *request = (struct request){.log = {stdout, LOG_INFO}, .channel = channel, .from_cli = channel >= 0};
        options_init(&request->options);
    }
    return request;
}

static void close_log(struct request *request) {
    if (request->log.out != stdout && request->log.out != stderr)
        fclose(request->log.out);
    free(request->pending_log);
    request->pending_log = NULL;
    request->log.out = stdout;
}

static bool open_named_log(struct request *request, struct error *error) {
    const char *name = request->options.log;
    request->log.threshold = request->options.log_level;
    if (!name || strcmp(name, "stdout") == 0)
        return true;
    FILE *out = strcmp(name, "stderr") == 0 ? stderr : fopen(name, "ae");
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
    options_clear(&request->options);
    free(request);
}

static struct request *accepted_or_refused(struct request *request, bool valid, const struct error *error) {
    if (valid)
        return request;
    request_refuse(request, error);
    request_free(request);
    return NULL;
}

struct request *request_from_text(const char *options_or_null) {
    struct request *request = new_request(-1);
    if (!request)
        return NULL;
    struct error error, log_error;
    struct options *options = &request->options;
    bool valid = options_parse(options, options_or_null ? options_or_null : "", &error) &&
                 options_finish(options, &error);
    if (!open_named_log(request, &log_error))
        log_line(&request->log, LOG_WARN, "%s", log_error.text);
    if (valid && options->action == ACTION_COLLECT)
        valid = fail(&error, "collect is an action of the CLI; use start with timeout=SECONDS");
    if (valid)
        options_warn(options, &request->log);
    return accepted_or_refused(request, valid, &error);
}

static int connect_to(const char *channel_name) {
    struct sockaddr_un address;
    const socklen_t address_size = channel_address(channel_name, &address);
    const int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (channel < 0 || (channel_set_patience(channel, PATIENCE_SECONDS) &&
                        connect(channel, (struct sockaddr *)&address, address_size) == 0))
        return channel;
    close(channel);
    return -1;
}

static bool receive_command(struct request *request, struct error *error) {
    struct message message;
    if (!channel_send_text(request->channel, MESSAGE_HELLO, CHANNEL_PROTOCOL) ||
        !channel_receive(request->channel, MAX_COMMAND_BYTES, &message))
        return fail(error, "No command arrived");
    bool valid = true;
    for (const char *item = message.body; valid && item < message.body + message.size;
         item += strlen(item) + 1)
        valid = options_add(&request->options, item, error);
    free(message.body);
    FILE *pending = valid ? open_memstream(&request->pending_log, &request->pending_log_size) : NULL;
    if (pending)
        request->log = (struct log){pending, request->options.log_level};
    return valid && (pending || fail_memory(error)) && options_finish(&request->options, error);
}

struct request *request_from_cli(const char *channel_name) {
    const int channel = connect_to(channel_name);
    struct request *request = channel >= 0 ? new_request(channel) : NULL;
    if (!request) {
        if (channel >= 0)
            close(channel);
        return NULL;
    }
    struct error error;
    return accepted_or_refused(request, receive_command(request, &error), &error);
}

static char *own_environment(pid_t pid, const char *name) {
    (void)pid;
    const char *value = getenv(name);
    return value ? strdup(value) : NULL;
}

char *request_file_path(const struct request *request, struct error *error) {
    char *path = file_pattern_expand(
        request->options.file,
        &(struct pattern_values){getpid(), time(NULL), request->files_written, own_environment});
    if (!path)
        fail_memory(error);
    return path;
}

bool request_check_file(const struct request *request, struct error *error) {
    if (!request->options.file || request->options.action == ACTION_COLLECT)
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

static bool save_text(const struct request *request, const char *text, struct error *error) {
    char *path = request_file_path(request, error);
    struct output output;
    const bool opened = path && output_open(&output, path, error);
    free(path);
    if (opened)
        fputs(text, output.stream);
    return opened && output_commit(&output, error);
}

bool request_answer(struct request *request, const char *text, struct error *error) {
    if (request->channel >= 0)
        return send_last_message(request, MESSAGE_REPLY, text) || fail(error, "The CLI has gone");
    const enum action action = request->options.action;
    if (request->options.file && !action_starts(action) && action != ACTION_STOP && action != ACTION_DUMP)
        return save_text(request, text, error);
    if (request->log.threshold <= LOG_INFO) {
        fputs(text, request->log.out);
        fflush(request->log.out);
    }
    return true;
}

void request_refuse(struct request *request, const struct error *error) {
    if (request->channel >= 0)
        send_last_message(request, MESSAGE_ERROR, error->text);
    else
        log_line(&request->log, LOG_ERROR, "%s", error->text);
}

bool request_wants_profile(const struct request *request) {
    if (request->channel >= 0)
        return true;
    /* A CLI that has gone takes its output with it, unless it asked us to write the file. */
    if (request->from_cli)
        return request->options.file && request->options.action != ACTION_COLLECT;
    return request->options.file || request->options.report.format;
}

bool request_deliver(struct request *request, const struct profile *profile, struct error *error) {
    const struct report_settings *settings = &request->options.report;
    if (request->channel >= 0)
        return wire_send(request->channel, MESSAGE_PROFILE, profile, &(struct wire_mark){0}, error);
    if (!request->options.file) {
        const bool written = report_write(profile, settings, request->log.out, error);
        fflush(request->log.out);
        return written;
    }
    char *path = request_file_path(request, error);
    const bool saved = path && report_save(profile, settings, path, error);
    request->files_written++;
    free(path);
    return saved;
}

void request_detach(struct request *request) {
    if (request->channel < 0)
        return;
    close(request->channel);
    request->channel = -1;
    close_log(request);
    struct error ignored;
    if (!request->options.log || !open_named_log(request, &ignored))
        request->log.threshold = LOG_NONE;
}

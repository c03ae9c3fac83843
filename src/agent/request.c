#include "agent/request.h"

#include "base/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

/* Takes the path, and gives one for the caller to free, or NULL. */
static char *in_folder(const struct request *request, char *path_or_null) {
    if (!path_or_null || *path_or_null == '/' || !request->folder)
        return path_or_null;
    char *whole;
    const int size = asprintf(&whole, "%s/%s", request->folder, path_or_null);
    free(path_or_null);
    return size < 0 ? NULL : whole;
}

static char *own_environment(pid_t pid, const char *name) {
    (void)pid;
    const char *value = getenv(name);
    return value ? strdup(value) : NULL;
}

/* out.html becomes out.123.html. For the caller to free, or NULL. */
static char *with_infix(const char *path, const char *infix) {
    const char *name = file_name_of(path), *extension = name + 1 + strcspn(name + 1, ".");
    char *longer;
    return asprintf(&longer, "%.*s.%s%s", (int)(extension - path), path, infix, extension) < 0 ? NULL
                                                                                               : longer;
}

static char *name_file(const void *context, time_t time, unsigned long sequence, struct error *error) {
    const struct request *request = context;
    char *pattern = file_pattern_fill_variables(request->options.file, getpid(), own_environment),
         *path = pattern ? file_pattern_expand(pattern, &(struct pattern_values){getpid(), time, sequence})
                         : NULL;
    free(pattern);
    if (path && *file_name_of(path) && request->in_descendant && !strstr(request->options.file, "%p")) {
        char pid[16], *shared = path;
        snprintf(pid, sizeof pid, "%d", getpid());
        path = with_infix(shared, pid);
        free(shared);
    }
    path = in_folder(request, path);
    if (!path)
        fail_memory(error);
    return path;
}

void request_rename_file(const char *path) {
    struct stat file;
    bool is_taken = lstat(path, &file) == 0 && S_ISREG(file.st_mode);
    for (unsigned count = 1; is_taken; count++) {
        char infix[48];
        snprintf(infix, sizeof infix, "before-exec-%d-%u", getpid(), count);
        char *aside = with_infix(path, infix);
        is_taken = aside && access(aside, F_OK) == 0;
        if (aside && !is_taken)
            rename(path, aside);
        free(aside);
    }
}

bool request_check_file(struct request *request, struct error *error) {
    if (!request_writes_files(request) || request->in_descendant)
        return true;
    char *path = file_sink_path(&request->file, error);
    const bool writable = path && output_check(path, error);
    free(path);
    return writable;
}

struct sink *request_open_window(struct request *request) {
    if (!request->window.path) {
        char *path =
            request_writes_files(request) ? file_sink_path(&request->file, &(struct error){0}) : NULL;
        request->window = window_sink_new(&request->options.report, path);
        free(path);
    }
    return &request->window.sink;
}

void request_close_window(struct request *request) {
    if (request->window.path)
        request->window.sink.close(&request->window.sink);
}

/* A shell or a daemon puts files of its own in place of the standard streams. */
static struct log standard_stream(const struct request *request, int fd) {
    return (struct log){request->log.threshold,
                        request_is_preloaded(request) ? descriptor_watch(fd)
                                                      : (struct watched_descriptor){.fd = fd},
                        .may_be_replaced = request_is_preloaded(request)};
}

/* A preloaded program's standard output gets only a profile, since a shell may be reading it. */
struct request *request_new(enum request_origin origin) {
    struct request *request = calloc(1, sizeof *request);
    if (!request)
        return NULL;
    request->origin = origin;
    options_init(&request->options);
    request->log.threshold = LOG_INFO;
    request->log = standard_stream(request, request_is_preloaded(request) ? STDERR_FILENO : STDOUT_FILENO);
    request->file = file_sink_new(&request->options, name_file, request);
    request->socket = socket_sink_to_cli(-1);
    request->to_log =
        log_sink_new(&request->options.report, &request->log, standard_stream(request, STDOUT_FILENO));
    request->replies = &request->to_log.sink;
    return request;
}

void request_free(struct request *request_or_null) {
    struct request *request = request_or_null;
    if (!request)
        return;
    if (request->log.descriptor.fd > STDERR_FILENO && descriptor_is_unchanged(request->log.descriptor))
        close(request->log.descriptor.fd);
    free(request->log.path);
    request->file.sink.close(&request->file.sink);
    request->socket.sink.close(&request->socket.sink);
    request_close_window(request);
    options_clear(&request->options);
    free(request->folder);
    free(request);
}

/* A preloaded run keeps no descriptor, since the program may close any. */
bool request_open_log(struct request *request, struct error *error) {
    const char *name = request->options.log;
    request->log.threshold = request->options.log_level;
    if (!name)
        return true;
    struct log log = {request->log.threshold, .descriptor.fd = -1, .may_be_replaced = true};
    if (list_has_word("stdout stderr", name))
        log = standard_stream(request, strcmp(name, "stdout") == 0 ? STDOUT_FILENO : STDERR_FILENO);
    else if (request_is_preloaded(request))
        log.path = in_folder(request, strdup(name));
    else
        log.descriptor.fd = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log.path ? !log_write(&log, "", 0) : log.descriptor.fd < 0) {
        fail_errno(error, "Cannot write the log %s", name);
        free(log.path);
        return false;
    }
    log.descriptor = descriptor_watch(log.descriptor.fd);
    request->log = request->to_log.output = log;
    return true;
}

/* The answer to a query goes to the file, if there is one. A caller is told that the file is written. */
bool request_answer(struct request *request, const char *text, struct error *error) {
    const enum action action = request->options.action;
    const bool has_file = request_writes_files(request) && !action_starts(action),
               is_saved = has_file && action != ACTION_STOP && action != ACTION_DUMP;
    if (is_saved && !request->profiles->reply(request->profiles, text, error))
        return false;
    if (has_file && request->origin == FROM_CALL)
        text = request->options.report.format == FORMAT_JFR ? "" : "OK";
    else if (is_saved)
        text = "";
    return request->replies->reply(request->replies, text, error);
}

void request_refuse(struct request *request, const struct error *error) {
    request->replies->fail(request->replies, error);
}

void request_detach(struct request *request) {
    if (request->origin == FROM_LAUNCHER)
        return;
    request->replies = &request->to_log.sink;
    if (request->origin != FROM_CLI)
        return;
    if (request->profiles != &request->socket.sink)
        request->socket.sink.close(&request->socket.sink);
    request->log.kept = NULL;
    struct error ignored;
    if (!request->options.log || !request_open_log(request, &ignored))
        request->log.threshold = LOG_NONE;
}

void request_enter_child(struct request *request) {
    request->in_descendant = true;
    request->file.files_written = request->file.numbers_skipped = 0;
    request->file.stream = NULL; /* the parent's, which one of its threads may have been changing */
    request->file.checkpoint = NULL;
    request->window = (struct window_sink){0};
    request->log.threshold = LOG_NONE;
    if (request->profiles == &request->to_log.sink)
        request->profiles = NULL;
}

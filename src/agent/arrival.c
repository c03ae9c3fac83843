#include "agent/arrival.h"

#include "agent/request_files.h"
#include "base/channel.h"
#include "base/clock.h"
#include "base/memory_stream.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_COMMAND_BYTES = 1 << 20 };

static struct request *accepted_or_refused(struct request *request, bool valid, const struct error *error) {
    if (valid)
        return request;
    request_refuse(request, error);
    request_free(request);
    return NULL;
}

static struct request *parse_text(struct request *request, const char *options_or_null) {
    struct error error, log_error;
    struct options *options = &request->options;
    const bool well_formed = options_parse(options, options_or_null ? options_or_null : "", &error);
    bool valid = well_formed && options_finish(options, &error);
    if (!well_formed && request->reply)
        request->reply->outcome = OUTCOME_BAD_OPTIONS;
    /* What is wrong with the command has been said once already. */
    if (request->in_descendant)
        request->log.threshold = LOG_NONE;
    else if (!request_open_log(request, &log_error))
        log_line(&request->log, LOG_WARN, "%s", log_error.text);
    if (valid && options->action == ACTION_COLLECT)
        valid = fail(&error, "collect is an action of the CLI; use start with timeout=SECONDS");
    if (valid)
        options_warn(options, &request->log);
    return accepted_or_refused(request, valid, &error);
}

struct request *request_from_text(const char *options_or_null) {
    struct request *request = request_new(-1);
    return request ? parse_text(request, options_or_null) : NULL;
}

/* The caller gets the answers, so its standard output is spared all but the warnings. */
struct request *request_from_call(const char *options, struct reply *reply) {
    struct request *request = request_new(-1);
    if (!request)
        return NULL;
    request->reply = reply;
    request->from_call = true;
    request = parse_text(request, options);
    if (request && !request->options.log && request->log.threshold == LOG_INFO)
        request->log.threshold = LOG_WARN;
    return request;
}

/* Standard output is the program's, and a shell may be reading it. */
struct request *request_from_preload(const char *options, bool in_descendant, const char *folder_or_null) {
    struct request *request = request_new(-1);
    if (!request)
        return NULL;
    request->preloaded = true;
    request->in_descendant = in_descendant;
    request->folder = folder_or_null ? strdup(folder_or_null) : NULL;
    request->log.out = stderr;
    request = parse_text(request, options);
    if (request && !request->options.log && request->log.threshold < LOG_WARN)
        request->log.threshold = LOG_WARN;
    return request;
}

struct request *request_from_launcher(const char *value) {
    struct request *request = request_new(-1);
    char *copy = request ? strdup(value) : NULL, *items = copy;
    struct error error;
    bool valid =
        copy && launcher_parse(&request->launcher, &items) && clock_now() < request->launcher.deadline;
    if (valid)
        request->options.push.by_launcher = true;
    for (const char *item; valid && (item = strsep(&items, LAUNCH_SEPARATOR)) != NULL;)
        valid = options_add(&request->options, item, &error);
    free(copy);
    if (!valid || !options_finish(&request->options, &error)) {
        request_free(request);
        return NULL;
    }
    request->preloaded = true;
    request->log.threshold = LOG_NONE;
    return request;
}

static bool receive_command(struct request *request, const char *secret, struct error *error) {
    struct message message;
    if (!channel_send_text(request->channel, MESSAGE_HELLO, CHANNEL_PROTOCOL) ||
        !channel_receive(request->channel, MAX_COMMAND_BYTES, &message))
        return fail(error, "No command arrived");
    bool valid = strcmp(message.body, secret) == 0 || fail(error, "That is not the CLI that attached");
    for (const char *item = message.body;
         valid && (item += strlen(item) + 1) < message.body + message.size;) {
        request->relay.wanted |= strcmp(item, CHANNEL_RELAY_ITEM) == 0;
        valid = options_add(&request->options, item, error);
    }
    free(message.body);
    FILE *pending = valid ? memory_stream_open(&request->pending_log) : NULL;
    if (pending)
        request->log = (struct log){pending, request->options.log_level};
    return valid && (pending || fail_memory(error)) && options_finish(&request->options, error);
}

struct request *request_from_cli(const char *name_and_secret) {
    char name[64], secret[64];
    const int channel = sscanf(name_and_secret, "%63s %63s", name, secret) == 2 ? channel_connect(name) : -1;
    struct request *request = channel >= 0 ? request_new(channel) : NULL;
    if (!request) {
        if (channel >= 0)
            close(channel);
        return NULL;
    }
    struct error error;
    return accepted_or_refused(request, receive_command(request, secret, &error), &error);
}

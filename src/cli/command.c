#include "base/output.h"
#include "cli/actions.h"
#include "cli/attach/agent_client.h"
#include "cli/output/file_writer.h"
#include "cli/output/relay.h"
#include "cli/output/saving.h"
#include "perf/trial.h"

#include <stdio.h>
#include <stdlib.h>

static bool start_detached(const struct arguments *arguments, pid_t pid, struct error *error) {
    const struct log log = *LOG_TO_STDERR(arguments->options.log_level);
    struct options options = arguments->options;
    const enum file_writer writer = options.file ? choose_file_writer(options.file, pid) : WRITTEN_BY_TARGET;
    options.items = (__typeof__(options.items)){0};
    bool listed = writer != WRITTEN_BY_RELAY || ARRAY_PUSH(&options.items, CHANNEL_RELAY_ITEM);
    for (uint32_t i = 0; listed && i < arguments->options.items.count; i++)
        listed = ARRAY_PUSH(&options.items, arguments->options.items.items[i]);
    struct agent_client client;
    const bool started = listed && agent_client_open(&client, pid, arguments->library, &options, error);
    free(options.items.items);
    if (!started)
        return !listed && fail_memory(error);
    if (arguments->with_downloads)
        log_line(&log, LOG_WARN, "--debuginfod has no effect on a detached run: give it to dump or stop");
    const pid_t relay =
        writer == WRITTEN_BY_RELAY ? relay_start(&client.connection, &arguments->options, error) : 0;
    if (relay > 0)
        log_line(&log, LOG_INFO, "Process %d stays to write the file for the target, until the run ends",
                 relay);
    if (writer == WRITTEN_IN_TARGETS_FOLDER)
        log_line(&log, LOG_WARN,
                 "Only the target can write %s, so it will be in the target's own file system", options.file);
    fputs(client.reply, stderr);
    agent_client_close(&client);
    return relay >= 0;
}

bool command_run(const struct arguments *arguments, pid_t pid, struct error *error) {
    const struct options *options = &arguments->options;
    if (options->action == ACTION_CHECK)
        return check_run(arguments, pid, error);
    if (action_starts(options->action))
        return start_detached(arguments, pid, error);
    struct agent_client client;
    char *path = NULL;
    bool done = saving_prepare(options, pid, &path, error) &&
                agent_client_open(&client, pid, arguments->library, options, error);
    if (done) {
        done = client.profile ? save_profile(client.profile, options, path, pid, error)
                              : save_reply(client.reply, path, error);
        agent_client_close(&client);
    }
    free(path);
    return done;
}

bool native_list(const struct options *options, pid_t pid, struct error *error) {
    char *path = NULL;
    struct output output;
    const bool opened = saving_prepare(options, pid, &path, error) && output_open(&output, path, error);
    if (opened) {
        writer_add_text(&output.writer, "Basic events:\n  cpu\n  wall\nPerf events:\n");
        perf_list(pid, false, &output.writer);
    }
    const bool saved = opened && output_commit(&output, error);
    free(path);
    return saved;
}

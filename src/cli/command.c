#include "cli/command.h"

#include "cli/attach/conversation.h"
#include "cli/check.h"
#include "cli/output/outlet.h"
#include "cli/output/relay.h"
#include "cli/output/saving.h"

#include <stdlib.h>

static bool start_detached(const struct arguments *arguments, pid_t pid, struct error *error) {
    const struct log log = {stderr, arguments->options.log_level};
    struct options options = arguments->options;
    const enum outlet outlet = options.file ? outlet_choose(options.file, pid) : OUTLET_TARGET;
    options.items = (__typeof__(options.items)){0};
    bool listed = outlet != OUTLET_RELAY || ARRAY_PUSH(&options.items, CHANNEL_RELAY_ITEM);
    for (uint32_t i = 0; listed && i < arguments->options.items.count; i++)
        listed = ARRAY_PUSH(&options.items, arguments->options.items.items[i]);
    struct conversation talk;
    const bool started = listed && conversation_open(&talk, pid, arguments->library, &options, error);
    free(options.items.items);
    if (!started)
        return !listed && fail_memory(error);
    const pid_t relay = outlet == OUTLET_RELAY ? relay_start(&talk.link, &arguments->options, error) : 0;
    if (relay > 0)
        log_line(&log, LOG_INFO, "Process %d stays to write the file for the target, until the run ends",
                 relay);
    if (outlet == OUTLET_OWN_FOLDER)
        log_line(&log, LOG_WARN,
                 "Only the target can write %s, so it will be in the target's own file system", options.file);
    fputs(talk.reply, stderr);
    conversation_close(&talk);
    return relay >= 0;
}

bool command_run(const struct arguments *arguments, pid_t pid, struct error *error) {
    const struct options *options = &arguments->options;
    if (options->action == ACTION_CHECK)
        return check_run(arguments, pid, error);
    if (action_starts(options->action))
        return start_detached(arguments, pid, error);
    struct conversation talk;
    char *path = NULL;
    bool done = saving_prepare(options, pid, &path, error) &&
                conversation_open(&talk, pid, arguments->library, options, error);
    if (done) {
        done = talk.profile ? save_profile(talk.profile, options, path, pid, error)
                            : save_reply(talk.reply, path, error);
        conversation_close(&talk);
    }
    free(path);
    return done;
}

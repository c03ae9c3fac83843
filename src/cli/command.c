#include "cli/command.h"

#include "base/text.h"
#include "cli/conversation.h"
#include "cli/saving.h"

#include <stdlib.h>
#include <sys/stat.h>

/* A private /tmp or a container can give the same path another meaning. */
static void warn_of_hidden_file(const struct process *process, const struct options *options) {
    const char *file = options->file;
    char *folder = file && *file == '/' ? strndup(file, (size_t)(file_name_of(file) - file)) : NULL;
    char *inner = folder ? process_path(process, folder) : NULL;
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

static bool pass_on_answer(const struct conversation *talk, const struct options *options, const char *path,
                           struct error *error) {
    if (action_starts(options->action)) {
        warn_of_hidden_file(&talk->link.process, options);
        fputs(talk->reply, stderr);
        return true;
    }
    return talk->profile ? save_profile(talk->profile, options, path, talk->link.process.pid, error)
                         : save_reply(talk->reply, path, error);
}

bool command_run(const struct arguments *arguments, pid_t pid, struct error *error) {
    const struct options *options = &arguments->options;
    struct conversation talk;
    char *path = NULL;
    bool done = saving_prepare(options, pid, &path, error) &&
                conversation_open(&talk, pid, arguments->library, options, error);
    if (done) {
        done = pass_on_answer(&talk, options, path, error);
        conversation_close(&talk);
    }
    free(path);
    return done;
}

#include "cli/actions.h"
#include "cli/attach/attach.h"
#include "cli/terminal/display.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_SHOWN_BYTES = 64 << 20 };

/* The protocol has three arguments, and jcmd reads only the first. The last one takes the remaining words. */
static char *join_last_argument(const char *command, char *const words[],
                                const char *arguments[ATTACH_ARGUMENTS]) {
    const size_t last = strcmp(command, "jcmd") == 0 ? 0 : ATTACH_ARGUMENTS - 1;
    for (size_t i = 0; i < ATTACH_ARGUMENTS; i++)
        arguments[i] = i < last && *words ? *words++ : "";
    struct writer text = {0}, *const out = &text;
    for (; *words; words++)
        writer_printf(out, "%s%s", *words, words[1] ? " " : "");
    char *joined = writer_take_text(out);
    arguments[last] = joined;
    return joined;
}

static int send_command(pid_t pid, const char *command, const char *const arguments[ATTACH_ARGUMENTS],
                        struct error *error) {
    struct process process;
    struct attach_context attach;
    const int socket =
        attach_context_begin(&attach, &process, pid, error) ? attach_connect(&attach, error) : -1;
    const bool sent = socket >= 0 && attach_send(socket, command, arguments, error);
    attach_context_end(&attach);
    if (!sent)
        close(socket);
    return sent ? socket : -1;
}

/* Control characters from the target must not reach a terminal. A file or a pipe gets the bytes unchanged. */
static bool show_reply(int socket, bool is_load, struct writer *out) {
    if (!is_load && !isatty(STDOUT_FILENO))
        return attach_read_reply(socket, UINT64_MAX, SIZE_MAX, out) == 0;
    struct writer kept = {0};
    const int status = attach_read_reply(socket, UINT64_MAX, MAX_SHOWN_BYTES, &kept);
    char *reply = writer_take_text(&kept), *text = reply ? printable(reply, strlen(reply)) : NULL;
    const bool done = text && status == 0 && kept.buffer.size <= MAX_SHOWN_BYTES &&
                      (!is_load || attach_agent_result(reply) == 0);
    writer_add_text(out, text ? text : "");
    free(text);
    free(reply);
    return done;
}

bool jvm_command_run(pid_t pid, const char *command, char *const words[], struct error *error) {
    const char *arguments[ATTACH_ARGUMENTS];
    char *joined = join_last_argument(command, words, arguments);
    if (!joined)
        return fail_memory(error);
    const int socket = send_command(pid, command, arguments, error);
    free(joined);
    if (socket < 0)
        return false;
    struct writer out = writer_to_descriptor(STDOUT_FILENO);
    const bool done = show_reply(socket, strcmp(command, "load") == 0, &out);
    close(socket);
    if (!writer_close(&out))
        return fail_errno(error, "Cannot write standard output");
    return done || fail(error, "JVM %d could not carry out %s", pid, command);
}

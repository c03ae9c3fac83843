#include "cli/jvm_command.h"

#include "base/memory_stream.h"
#include "base/text.h"
#include "cli/attach/attach.h"
#include "cli/terminal/printable.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_SHOWN_BYTES = 64 << 20 };

/* The protocol has three arguments, and jcmd reads only the first. The last one takes the remaining words. */
static char *join_last_argument(const char *command, char *const words[],
                                const char *arguments[ATTACH_ARGUMENTS]) {
    const size_t last = strcmp(command, "jcmd") == 0 ? 0 : ATTACH_ARGUMENTS - 1;
    for (size_t i = 0; i < ATTACH_ARGUMENTS; i++)
        arguments[i] = i < last && *words ? *words++ : "";
    struct bytes text = {0};
    FILE *out = memory_stream_open(&text);
    if (!out)
        return NULL;
    for (; *words; words++)
        fprintf(out, "%s%s", *words, words[1] ? " " : "");
    char *joined = memory_stream_close(out, &text);
    arguments[last] = joined;
    return joined;
}

/* JDK 8 answers with the agent's result alone, and later ones put words before it or give an error. */
static bool agent_succeeded(const char *reply) {
    return strcmp(reply, "0\n") == 0 || starts_with(reply, "return code: 0\n");
}

static int send_command(pid_t pid, const char *command, const char *const arguments[ATTACH_ARGUMENTS],
                        struct error *error) {
    struct process process;
    struct visit visit;
    const int socket = visit_begin(&visit, &process, pid, error) ? attach_connect(&visit, error) : -1;
    const bool sent = socket >= 0 && attach_send(socket, command, arguments, error);
    visit_end(&visit);
    if (!sent)
        close(socket);
    return sent ? socket : -1;
}

/* A terminal must not be steered by the target. A file or a pipe gets the very bytes. */
static bool show_reply(int socket, bool is_load) {
    if (!is_load && !isatty(STDOUT_FILENO))
        return attach_read_reply(socket, UINT64_MAX, stdout) == 0;
    char *reply = calloc(MAX_SHOWN_BYTES + 1, 1);
    FILE *out = reply ? fmemopen(reply, MAX_SHOWN_BYTES, "w") : NULL;
    bool done = out && attach_read_reply(socket, UINT64_MAX, out) == 0;
    done = out && fclose(out) == 0 && done && strlen(reply) < MAX_SHOWN_BYTES - 1 &&
           (!is_load || agent_succeeded(reply));
    char *text = out ? printable(reply, strlen(reply)) : NULL;
    fputs(text ? text : "", stdout);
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
    const bool done = show_reply(socket, strcmp(command, "load") == 0);
    close(socket);
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail_errno(error, "Cannot write standard output");
    return done || fail(error, "JVM %d could not carry out %s", pid, command);
}

#include "cli/jvm_command.h"

#include "base/text.h"
#include "cli/attach.h"

#include <stdlib.h>

/* The protocol has three arguments, and jcmd reads only the first. The last one takes the remaining words. */
static char *join_last_argument(const char *command, char *const words[],
                                const char *arguments[ATTACH_ARGUMENTS]) {
    const size_t last = strcmp(command, "jcmd") == 0 ? 0 : ATTACH_ARGUMENTS - 1;
    for (size_t i = 0; i < ATTACH_ARGUMENTS; i++)
        arguments[i] = i < last && *words ? *words++ : "";
    char *joined = NULL;
    size_t size;
    FILE *out = open_memstream(&joined, &size);
    if (!out)
        return NULL;
    for (; *words; words++)
        fprintf(out, "%s%s", *words, words[1] ? " " : "");
    fclose(out);
    arguments[last] = joined;
    return joined;
}

/* JDK 8 answers with the agent's result alone, and later ones put words before it or give an error. */
static bool agent_succeeded(const char *reply) {
    return strcmp(reply, "0\n") == 0 || starts_with(reply, "return code: 0\n");
}

bool jvm_command_run(pid_t pid, const char *command, char *const words[], struct error *error) {
    const char *arguments[ATTACH_ARGUMENTS];
    char *joined = join_last_argument(command, words, arguments);
    if (!joined)
        return fail_memory(error);
    struct process process;
    const int socket = attach_send(&process, pid, command, arguments, error);
    free(joined);
    if (socket < 0)
        return false;
    char reply[1024] = "";
    FILE *out = strcmp(command, "load") == 0 ? fmemopen(reply, sizeof reply - 1, "w") : stdout;
    if (!out)
        return fail_memory(error);
    const int status = attach_read_reply(socket, out);
    if (out != stdout) {
        fclose(out);
        fputs(reply, stdout);
    }
    if (fflush(stdout) != 0)
        return fail_errno(error, "Cannot write standard output");
    return (status == 0 && (out == stdout || agent_succeeded(reply))) ||
           fail(error, "JVM %d could not carry out %s", pid, command);
}

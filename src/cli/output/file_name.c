#include "cli/output/file_name.h"

#include "base/proc.h"
#include "cli/target/process.h"
#include "options/file_pattern.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_our_equal(pid_t pid) {
    struct process process;
    struct error ignored;
    return pid == getpid() || (process_read(&process, pid, &ignored) && process.user.uid == geteuid() &&
                               process_shares(&process, "ns/user") && process_shares(&process, "ns/mnt"));
}

static char *plain_variable(pid_t pid, const char *name) {
    char *value = proc_environment(pid, name);
    bool plain = value && *value != '.';
    for (const char *at = value; plain && *at; at++)
        plain = *at != '/' && !iscntrl((unsigned char)*at);
    if (plain)
        return value;
    free(value);
    return NULL;
}

char *file_name_for(const char *pattern, pid_t pid, time_t time, unsigned long sequence,
                    struct error *error) {
    struct pattern_values values = {pid, time, sequence, proc_environment};
    char *path = file_pattern_expand(pattern, &values);
    values.environment = plain_variable;
    char *plain = file_pattern_expand(pattern, &values);
    const bool allowed =
        path && plain
            ? strcmp(path, plain) == 0 || is_our_equal(pid) ||
                  fail(error,
                       "A variable in %s is not a plain name in process %d, which may not choose where "
                       "sonde writes",
                       pattern, pid)
            : fail_memory(error);
    free(plain);
    if (allowed)
        return path;
    free(path);
    return NULL;
}

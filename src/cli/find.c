#include "cli/find.h"

#include "base/proc.h"
#include "base/text.h"
#include "cli/counters.h"

#include <ctype.h>
#include <stdlib.h>

/* jps shows a jar's file name, or the main class without its module and package. */
static bool runs_application(const struct process *process, const char *wanted) {
    char *command = counter_text(process, "sun.rt.javaCommand");
    if (!command)
        return false;
    char *jar_end = strstr(command, ".jar");
    bool same;
    if (jar_end && (jar_end[4] == ' ' || !jar_end[4]) &&
        (*command == '/' || !memchr(command, ' ', (size_t)(jar_end - command)))) {
        jar_end[4] = '\0';
        same = strcmp(file_name_of(command), wanted) == 0;
    } else {
        command[strcspn(command, " ")] = '\0';
        const char *main_class = file_name_of(command), *package_end = strrchr(main_class, '.');
        same = strcmp(main_class, wanted) == 0 || (package_end && strcmp(package_end + 1, wanted) == 0);
    }
    free(command);
    return same;
}

struct candidates {
    unsigned count;
    struct process newest;
};

static void consider(struct candidates *candidates, const struct process *process) {
    if (candidates->count++ == 0 || process->started >= candidates->newest.started)
        candidates->newest = *process;
}

static bool search(const char *application, pid_t *pid, struct error *error) {
    pid_list all = {0};
    proc_list_ids("/proc", &all);
    struct candidates named_java = {0}, listed = {0};
    for (uint32_t i = 0; i < all.count; i++) {
        struct process process;
        if (!process_read(&process, all.items[i], error))
            continue;
        if (!application && strstr(process.name, "java") &&
            (process.has_libjvm || strcmp(process.name, "java") == 0))
            consider(&named_java, &process);
        else if (application ? runs_application(&process, application) : *process.counters_path != '\0')
            consider(&listed, &process);
    }
    free(all.items);
    *pid = named_java.count ? named_java.newest.pid : listed.newest.pid;
    if (named_java.count || listed.count == 1)
        return true;
    if (listed.count)
        return fail(error, "Multiple Java processes found; give one by its pid");
    return application ? fail(error, "No Java process is named %s", application)
                       : fail(error, "No Java process");
}

bool find_target(const char *target, pid_t *pid, struct error *error) {
    if (!isdigit((unsigned char)*target))
        return search(strcmp(target, "jps") == 0 ? NULL : target, pid, error);
    char *rest;
    const long number = strtol(target, &rest, 10);
    *pid = (pid_t)number;
    return (!*rest && number == *pid) || fail(error, "No such process: %s", target);
}

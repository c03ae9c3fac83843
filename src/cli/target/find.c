#include "cli/target/find.h"

#include "base/proc.h"
#include "base/text.h"
#include "cli/target/counters.h"

#include <ctype.h>
#include <stdlib.h>

/* Under -jar, the class path is the jar, and the command begins with it. Its path may hold spaces. */
static bool runs_jar(const char *command, const char *class_path) {
    if (!class_path || !strpbrk(class_path, "./") || !starts_with(command, class_path))
        return false;
    const char next = command[strlen(class_path)];
    return next == ' ' || next == '\0';
}

/* jps shows a jar's file name, or the main class without its module and package. */
static bool runs_application(const struct process *process, const char *wanted) {
    char *command = counter_text(process, "sun.rt.javaCommand");
    if (!command)
        return false;
    char *class_path = counter_text(process, "java.property.java.class.path");
    bool same;
    if (runs_jar(command, class_path)) {
        same = strcmp(file_name_of(class_path), wanted) == 0;
    } else {
        command[strcspn(command, " ")] = '\0';
        const char *main_class = file_name_of(command), *package_end = strrchr(main_class, '.');
        same = strcmp(main_class, wanted) == 0 || (package_end && strcmp(package_end + 1, wanted) == 0);
    }
    free(class_path);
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

#include "cli/attach/loaded.h"

#include "base/proc.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MEMORY_PREFIX "/memfd:" LOADED_MEMORY_LABEL
#define DELETED " (deleted)"

/* `path` is as /proc shows it, and loses its mark of deletion. */
static bool is_agent(char *path) {
    if (ends_with(path, DELETED))
        path[strlen(path) - strlen(DELETED)] = '\0';
    const char *file = file_name_of(path);
    return starts_with(path, MEMORY_PREFIX) || strcmp(file, LOADED_FILE_PREFIX ".so") == 0 ||
           (starts_with(file, LOADED_FILE_PREFIX "-") && ends_with(file, ".so"));
}

/* glibc's loader compares names before it opens anything. musl's compares files, so there the agent keeps its
 * own open. */
static bool find_descriptor(const struct process *process, char name[PATH_MAX]) {
    pid_list descriptors = {0};
    proc_list_ids(proc_path(process->pid, "fd").text, &descriptors);
    bool found = false;
    for (uint32_t i = 0; i < descriptors.count && !found; i++) {
        char entry[32], path[PATH_MAX] = "";
        snprintf(entry, sizeof entry, "fd/%d", descriptors.items[i]);
        found = readlink(proc_path(process->pid, entry).text, path, sizeof path - 1) > 0 && is_agent(path);
        if (found)
            snprintf(name, PATH_MAX, "%s", proc_path(PROC_SELF, entry).text);
    }
    free(descriptors.items);
    return found;
}

bool loaded_agent_name(const struct process *process, char name[PATH_MAX]) {
    if (process->has_musl && find_descriptor(process, name))
        return true;
    char *maps = read_whole_file(proc_path(process->pid, "maps").text, NULL), *rest;
    bool found = false;
    for (char *line = maps ? strtok_r(maps, "\n", &rest) : NULL; line && !found;
         line = strtok_r(NULL, "\n", &rest)) {
        char *path = strchr(line, '/');
        found = path && strstr(line, " r-xp ") && is_agent(path);
        if (found)
            snprintf(name, PATH_MAX, "%s",
                     starts_with(path, MEMORY_PREFIX) ? path + strlen(MEMORY_PREFIX)
                                                      : process_inner_path(process, path));
    }
    free(maps);
    return found;
}

#include "cli/attach/loaded.h"

#include "base/maps.h"
#include "base/proc.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MEMORY_PREFIX "/memfd:" LOADED_MEMORY_LABEL

/* `path` is as /proc shows it, and loses its mark of deletion. */
static bool is_agent(char *path) {
    path[mapping_path_size(path)] = '\0';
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
    struct maps maps;
    maps_open(&maps, process->pid);
    char path[PATH_MAX];
    bool found = false;
    for (struct mapping mapping; !found && maps_next(&maps, &mapping);)
        found = mapping.is_code && snprintf(path, sizeof path, "%s", mapping.path) > 0 && is_agent(path);
    maps_close(&maps);
    if (found)
        snprintf(name, PATH_MAX, "%s",
                 starts_with(path, MEMORY_PREFIX) ? path + strlen(MEMORY_PREFIX)
                                                  : process_inner_path(process, path));
    return found;
}

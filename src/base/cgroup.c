#include "base/cgroup.h"

#include "base/proc.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For "no limit", cgroup version 1 has a huge number, and version 2 has a word. */
#define NO_LIMIT (UINT64_C(1) << 60)

/* Iterates over a process's group for one controller, and then over its ancestors. In a container the path
 * may not exist, and the top of the mount is then the container's own group. */
struct groups {
    char *lines;
    const char *mount, *path, *end; /* `end` is NULL past the top */
    bool is_unified;
};

const char *cgroup_find_controller(const char *lines, const char *name) {
    for (const char *at = lines; (at = strstr(at, name)) != NULL; at++)
        if (at > lines && strchr(":,", at[-1]) && at[strlen(name)] && strchr(":,", at[strlen(name)]))
            return at;
    return NULL;
}

static struct groups groups_of(pid_t pid, const char *v1_mount, const char *controller) {
    char *lines = read_whole_file(proc_path(pid, "cgroup").text, NULL);
    const char *v1 = lines ? cgroup_find_controller(lines, controller) : NULL;
    const char *line = v1      ? v1
                       : lines ? strstr(lines, "0::/")
                               : NULL,
               *path = line ? strchr(line, '/') : NULL;
    return (struct groups){lines, v1 ? v1_mount : "/sys/fs/cgroup", path,
                           path ? path + strcspn(path, "\n") : NULL, !v1};
}

static void go_up(struct groups *groups) {
    groups->end = memrchr(groups->path, '/', (size_t)(groups->end - groups->path));
}

/* The number that follows `before` in the file, or 0. */
static uint64_t number_in(const struct groups *groups, const char *file, const char *before) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%.*s/%s", groups->mount, (int)(groups->end - groups->path), groups->path,
             file);
    char *text = read_whole_file(path, NULL);
    const char *at = text ? strstr(text, before) : NULL;
    const uint64_t number = at ? strtoull(at + strlen(before), NULL, 10) : 0;
    free(text);
    return number < NO_LIMIT ? number : 0;
}

uint64_t cgroup_memory_limit(pid_t pid) {
    struct groups groups = groups_of(pid, "/sys/fs/cgroup/memory", "memory");
    uint64_t lowest = 0;
    for (; groups.end; go_up(&groups)) {
        const uint64_t limit =
            number_in(&groups, groups.is_unified ? "memory.max" : "memory.limit_in_bytes", "");
        lowest = limit && (limit < lowest || !lowest) ? limit : lowest;
    }
    free(groups.lines);
    return lowest;
}

static uint64_t millicores_of(const struct groups *groups) {
    const uint64_t time = number_in(groups, groups->is_unified ? "cpu.max" : "cpu.cfs_quota_us", ""),
                   period = !time                ? 0
                            : groups->is_unified ? number_in(groups, "cpu.max", " ")
                                                 : number_in(groups, "cpu.cfs_period_us", "");
    return period ? time * 1000 / period : 0;
}

struct cpu_quota cgroup_cpu_quota(pid_t pid) {
    struct groups groups = groups_of(pid, "/sys/fs/cgroup/cpu", "cpu");
    struct cpu_quota lowest = {0};
    for (; groups.end; go_up(&groups)) {
        const uint64_t quota = millicores_of(&groups);
        if (quota && (quota < lowest.millicores || !lowest.millicores))
            lowest = (struct cpu_quota){quota, groups.is_unified
                                                   ? number_in(&groups, "cpu.stat", "throttled_usec ") * 1000
                                                   : number_in(&groups, "cpu.stat", "throttled_time ")};
    }
    free(groups.lines);
    return lowest;
}

void cgroup_name_read(pid_t pid, char name[CGROUP_NAME_BYTES]) {
    char *lines = read_whole_file(proc_path(pid, "cgroup").text, NULL);
    const char *unified = lines ? strstr(lines, "0::/") : NULL;
    const char *path = lines ? strchr(unified ? unified : lines, '/') : NULL;
    if (path)
        snprintf(name, CGROUP_NAME_BYTES, "%.*s", (int)strcspn(path, "\n"), path);
    free(lines);
}

/* The control group of a process: its name and its limits. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

enum { CGROUP_NAME_BYTES = 512 };

/* Reads the path in the unified hierarchy, or else in the first one. Leaves `name` unchanged if the process
 * is gone. */
void cgroup_name_read(pid_t pid, char name[CGROUP_NAME_BYTES]);

/* Returns the lowest limit of the process's group and its ancestors, in bytes, or 0 if none is visible. */
uint64_t cgroup_memory_limit(pid_t pid);

struct cpu_quota {
    uint64_t millicores; /* 0 if no quota is visible */
    uint64_t throttled;  /* nanoseconds so far, added up over the processors */
};

/* Reads the group with the lowest quota, among the process's own and its ancestors. */
struct cpu_quota cgroup_cpu_quota(pid_t pid);

/* The place of a v1 controller in the text of /proc/PID/cgroup, whose lines are like "4:cpuacct,cpu:/path";
 * or NULL. */
const char *cgroup_find_controller(const char *lines, const char *name);

/* The control group of a process: its name and its limits. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

enum { CGROUP_NAME_BYTES = 512 };

/* Reads the path in the unified hierarchy, or else in the first one. Leaves `name` unchanged if the process
 * is gone. */
void cgroup_name_read(pid_t pid, char name[CGROUP_NAME_BYTES]);

/* The lowest limit of its group and those above it, in bytes. 0 if there is none, or it is out of sight. */
uint64_t cgroup_memory_limit(pid_t pid);

struct cpu_quota {
    uint64_t millicores; /* 0 if there is none, or it is out of sight */
    uint64_t throttled;  /* nanoseconds so far, added up over the processors */
};

/* Of the group with the lowest quota, among its own and those above it. */
struct cpu_quota cgroup_cpu_quota(pid_t pid);

/* Which control group a process is in. */
#pragma once
#include <sys/types.h>

enum { CGROUP_NAME_BYTES = 512 };

/* The unified hierarchy's path, or else that of the first. Leaves `name` alone if the process is gone. */
void cgroup_name_read(pid_t pid, char name[CGROUP_NAME_BYTES]);

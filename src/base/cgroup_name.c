#include "base/cgroup_name.h"

#include "base/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void cgroup_name_read(pid_t pid, char name[CGROUP_NAME_BYTES]) {
    char *lines = read_whole_file(proc_path(pid, "cgroup").text, NULL);
    const char *unified = lines ? strstr(lines, "0::/") : NULL;
    const char *path = lines ? strchr(unified ? unified : lines, '/') : NULL;
    if (path)
        snprintf(name, CGROUP_NAME_BYTES, "%.*s", (int)strcspn(path, "\n"), path);
    free(lines);
}

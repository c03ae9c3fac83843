#include "cli/attach/id_map.h"

#include "base/log.h"
#include "base/proc.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool write_entry(const struct process *process, const char *entry, const char *text) {
    const int fd = process_open(process, entry, O_WRONLY);
    const bool written = fd >= 0 && write(fd, text, strlen(text)) > 0;
    if (fd >= 0)
        close(fd);
    return written;
}

static bool is_empty(const struct process *process, const char *map) {
    char *text = read_whole_file(proc_path(process->pid, map).text, NULL);
    const bool empty = text && !*text;
    free(text);
    return empty;
}

static bool write_map(const struct process *process, const char *map, const char *overflow_file,
                      unsigned id) {
    char *overflow = read_whole_file(overflow_file, NULL), line[48];
    if (overflow)
        snprintf(line, sizeof line, "%ld %u 1", strtol(overflow, NULL, 10), id);
    const bool written = overflow && write_entry(process, map, line);
    free(overflow);
    return written;
}

bool id_map_ensure(const struct process *process, struct error *error) {
    const bool lacks_user = is_empty(process, "uid_map"), lacks_group = is_empty(process, "gid_map");
    /* With a group map alone, it could drop groups that keep it out of something. */
    if ((lacks_user && !write_map(process, "uid_map", "/proc/sys/kernel/overflowuid", process->user.uid)) ||
        (lacks_group && !(write_entry(process, "setgroups", "deny") &&
                          write_map(process, "gid_map", "/proc/sys/kernel/overflowgid", process->user.gid))))
        return fail_errno(
            error,
            "JVM %d cannot make its attach socket, because its user namespace maps no ids. Start "
            "it with unshare --map-current-user. Adding the map failed",
            process->pid);
    if (lacks_user || lacks_group)
        log_line(
            &(struct log){stderr, LOG_INFO}, LOG_INFO,
            "The user namespace of JVM %d mapped no ids, so it could not listen. Its own are now mapped, "
            "to the numbers that it saw before",
            process->pid);
    return true;
}

/* The process to be profiled, as /proc shows it. */
#pragma once
#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

enum { MAX_GROUPS = 64 };

struct user {
    uid_t uid;
    gid_t gid;
    int group_count;
    gid_t groups[MAX_GROUPS];
};

struct process {
    pid_t pid;
    pid_t inner_pid; /* its pid in its own PID namespace */
    struct user user;
    uint64_t capabilities;
    bool has_seccomp;
    char name[16];
    bool stopped;
    enum { SIGQUIT_UNCAUGHT, SIGQUIT_CAUGHT, SIGQUIT_UNKNOWN } sigquit;
    uint64_t started; /* on CLOCK_BOOTTIME */
    /* Whether we may see the process's mappings and root. If it is not dumpable, even its own user may not,
     * and the fields below may then be false or empty. */
    bool inspectable, has_our_files;
    bool has_libjvm, has_launcher, has_musl;
    char root_path[512];
    char counters_path[512]; /* the JVM's hsperfdata file in its own file system */
};

/* False if there is no such process, or it has ended. */
bool process_read(struct process *process, pid_t pid, struct error *error);

/* Also true for a zombie. */
bool process_has_ended(pid_t pid);

/* A number below 2^31 that changes when it runs another executable. 0 if that cannot be seen. */
uint32_t process_program(pid_t pid);

/* Whether one of its threads has this name, which the kernel may keep shortened. */
bool process_has_thread(const struct process *process, const char *name);

/* Opens an entry of its folder in /proc. */
int process_open(const struct process *process, const char *entry, int flags);

/* A handle on its file system, or -1. */
int process_open_root(const struct process *process);

/* Whether such an entry, as "ns/net" or "root", leads where ours does. */
bool process_shares(const struct process *process, const char *entry);

/* Converts a path that /proc shows us to the path that the process uses. After a chroot, that is a suffix of
 * ours. */
const char *process_inner_path(const struct process *process, const char *shown);

#include "cli/target/process.h"

#include "base/clock.h"
#include "base/proc.h"
#include "base/text.h"
#include "cli/terminal/display.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STAT_FIELDS_BEFORE_START_TIME = 20 };

/* The number at `index` in a status line, or its last number if there are fewer. */
static uint64_t status_number(const char *status, const char *name, unsigned index, int base) {
    const char *at = proc_status_field(status, name);
    uint64_t number = 0;
    for (unsigned i = 0; at && *at != '\n' && i <= index; i++)
        number = strtoull(at, (char **)&at, base);
    return number;
}

static struct user read_user(const char *status) {
    enum { EFFECTIVE = 1 };
    struct user user = {.uid = (uid_t)status_number(status, "Uid", EFFECTIVE, 10),
                        .gid = (gid_t)status_number(status, "Gid", EFFECTIVE, 10)};
    for (const char *at = proc_status_field(status, "Groups");
         at && isdigit((unsigned char)*at) && user.group_count < MAX_GROUPS; at += strspn(at, " "))
        user.groups[user.group_count++] = (gid_t)strtoul(at, (char **)&at, 10);
    return user;
}

static uint64_t read_start_time(pid_t pid) {
    char *stat = read_whole_file(proc_path(pid, "stat").text, NULL);
    const char *at = stat ? strrchr(stat, ')') : NULL;
    for (unsigned i = 0; at && i < STAT_FIELDS_BEFORE_START_TIME; i++)
        at = strchr(at + 1, ' ');
    const uint64_t started = at ? strtoull(at, NULL, 10) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK)) : 0;
    free(stat);
    return started;
}

static void read_mappings(struct process *process) {
    struct maps maps;
    const bool root_is_hidden = readlink(proc_path(process->pid, "root").text, process->root_path,
                                         sizeof process->root_path - 1) < 0 &&
                                errno == EACCES;
    process->inspectable = maps_open(&maps, process->pid) && !root_is_hidden;
    for (struct mapping mapping; maps_next(&maps, &mapping);) {
        const char *path = mapping.path;
        if (*path != '/')
            continue;
        process->has_libjvm |= starts_with(file_name_of(path), "libjvm.so");
        process->has_launcher |= starts_with(file_name_of(path), "libjli.so");
        process->has_musl |= starts_with(file_name_of(path), "ld-musl-") || ends_with(path, "musl/libc.so") ||
                             ends_with(path, "musl/lib/libc.so");
        /* A JVM that monitors others maps their files too. */
        if (strstr(path, "/hsperfdata_") && strtol(file_name_of(path), NULL, 10) == process->inner_pid)
            snprintf(process->counters_path, sizeof process->counters_path, "%s",
                     process_inner_path(process, path));
    }
    maps_close(&maps);
}

/* Compares the mount lists, which anyone may read. They have each mount's id, and its path from the process's
 * root. */
static bool has_our_mounts(pid_t pid) {
    char *theirs = read_whole_file(proc_path(pid, "mountinfo").text, NULL);
    char *ours = read_whole_file(proc_path(PROC_SELF, "mountinfo").text, NULL);
    const bool same = theirs && ours && *ours && strcmp(theirs, ours) == 0;
    free(theirs);
    free(ours);
    return same;
}

/* An older file is that of an earlier process with the same id. */
static bool is_own_file(const struct process *process, const char *path) {
    struct stat file;
    const uint64_t started = clock_read(CLOCK_REALTIME) - (clock_read(CLOCK_BOOTTIME) - process->started);
    return lstat(path, &file) == 0 && file.st_uid == process->user.uid &&
           from_timespec(file.st_mtim) >= started;
}

/* If we cannot read its mappings, we recognise a JVM by its counters or its threads. */
static void recognise_jvm_without_maps(struct process *process) {
    process->has_our_files =
        (geteuid() == 0 || geteuid() == process->user.uid) && has_our_mounts(process->pid);
    if (!process->has_our_files || process->has_libjvm)
        return;
    const struct passwd *user = getpwuid(process->user.uid);
    snprintf(process->counters_path, sizeof process->counters_path, "/tmp/hsperfdata_%s/%d",
             user ? user->pw_name : "", process->inner_pid);
    if (!is_own_file(process, process->counters_path))
        *process->counters_path = '\0';
    process->has_libjvm = *process->counters_path || process_has_thread(process, "VM Thread");
}

static bool is_alive(pid_t pid, const char *state_or_null) {
    return state_or_null && ((*state_or_null != 'Z' && *state_or_null != 'X') || proc_living_thread(pid) > 0);
}

bool process_has_ended(pid_t pid) {
    char *status = read_whole_file(proc_path(pid, "status").text, NULL);
    const bool alive = status && is_alive(pid, proc_status_field(status, "State"));
    free(status);
    return !alive;
}

uint32_t process_program(pid_t pid) {
    struct stat file;
    return stat(proc_path(pid, "exe").text, &file) == 0 ? (uint32_t)(file.st_ino % INT32_MAX) : 0;
}

bool process_read(struct process *process, pid_t pid, struct error *error) {
    char *status = pid > 0 ? read_whole_file(proc_path(pid, "status").text, NULL) : NULL;
    const char *state = status ? proc_status_field(status, "State") : NULL;
    if (!is_alive(pid, state)) {
        free(status);
        return fail(error, "No such process: %d", pid);
    }
    const pid_t inner_pid = proc_status_inner_id(status), group = (pid_t)status_number(status, "Tgid", 0, 10);
    *process = (struct process){
        .pid = pid,
        .inner_pid = inner_pid ? inner_pid : pid,
        .user = read_user(status),
        .capabilities = status_number(status, "CapEff", 0, 16),
        .has_seccomp = status_number(status, "Seccomp", 0, 10) != 0,
        .stopped = *state == 'T' || *state == 't',
        .sigquit = !proc_status_field(status, "SigCgt")                          ? SIGQUIT_UNKNOWN
                   : status_number(status, "SigCgt", 0, 16) >> (SIGQUIT - 1) & 1 ? SIGQUIT_CAUGHT
                                                                                 : SIGQUIT_UNCAUGHT,
        .started = read_start_time(pid),
    };
    const char *name = status + strlen("Name:\t");
    snprintf(process->name, sizeof process->name, "%.*s", (int)strcspn(name, "\n"), name);
    make_printable(process->name, sizeof process->name);
    free(status);
    read_mappings(process);
    if (!process->inspectable)
        recognise_jvm_without_maps(process);
    return group == pid || fail(error, "%d is a thread; its process is %d", pid, group);
}

/* The kernel keeps 15 bytes of a name. JDK 26 and later leave out its middle, and earlier ones its end. */
static bool is_short_for(const char *own, const char *name) {
    const char *gap = strstr(own, "..");
    if (!gap)
        return strncmp(own, name, 15) == 0;
    return strncmp(own, name, (size_t)(gap - own)) == 0 && ends_with(name, gap + 2);
}

bool process_has_thread(const struct process *process, const char *name) {
    pid_list threads = {0};
    proc_list_ids(proc_path(process->pid, "task").text, &threads);
    bool found = false;
    for (uint32_t i = 0; i < threads.count && !found; i++) {
        char own[16];
        proc_read_name(process->pid, threads.items[i], own);
        found = is_short_for(own, name);
    }
    free(threads.items);
    return found;
}

int process_open(const struct process *process, const char *entry, int flags) {
    return open(proc_path(process->pid, entry).text, flags | O_CLOEXEC);
}

int process_open_root(const struct process *process) {
    return process->has_our_files ? open("/", O_PATH | O_CLOEXEC) : process_open(process, "root", O_PATH);
}

bool process_shares(const struct process *process, const char *entry) {
    return proc_compare_with_ours(process->pid, entry) == PROC_SAME;
}

const char *process_inner_path(const struct process *process, const char *shown) {
    const size_t size = strlen(process->root_path);
    return size > 1 && starts_with(shown, process->root_path) && (shown[size] == '/' || !shown[size])
               ? shown + size
               : shown;
}

#include "base/proc.h"

#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct proc_path proc_path(pid_t pid, const char *entry) {
    struct proc_path path;
    if (pid == PROC_SELF)
        snprintf(path.text, sizeof path.text, "/proc/self/%s", entry);
    else
        snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, entry);
    return path;
}

bool proc_is_gvisor(void) {
    return access("/proc/sentry-meminfo", F_OK) == 0;
}

/* Returns the number of bytes added, 0 at the end of the file, or -1. */
static ssize_t read_more(int fd, struct bytes *bytes) {
    errno = ENOMEM;
    const ssize_t got =
        bytes_reserve(bytes, 4096)
            ? TEMP_FAILURE_RETRY(read(fd, bytes->data + bytes->size, bytes->capacity - bytes->size))
            : -1;
    bytes->size += got > 0 ? (size_t)got : 0;
    return got;
}

char *read_whole_file(const char *path, size_t *size_or_null) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct bytes content = {0};
    ssize_t got;
    while ((got = read_more(fd, &content)) > 0) {
    }
    content.out_of_memory = got < 0;
    close_keeping_errno(fd);
    if (size_or_null)
        *size_or_null = content.size;
    return bytes_as_text(&content);
}

char *line_reader_next(struct line_reader *reader) {
    struct bytes *buffer = &reader->buffer;
    for (;;) {
        const size_t left = buffer->size - reader->taken;
        char *line = left ? (char *)buffer->data + reader->taken : NULL,
             *end = left ? memchr(line, '\n', left) : NULL;
        if (end) {
            *end = '\0';
            reader->taken += (size_t)(end - line) + 1;
            return line;
        }
        if (left)
            memmove(buffer->data, line, left);
        buffer->size = left;
        reader->taken = 0;
        const ssize_t got = read_more(reader->fd, buffer);
        if (got < 0 || (got == 0 && !left))
            return NULL;
        bytes_add(buffer, "\n", got == 0);
    }
}

void line_reader_close(struct line_reader *reader) {
    if (reader->fd >= 0)
        close(reader->fd);
    free(reader->buffer.data);
}

const char *proc_status_field(const char *status, const char *name) {
    const size_t size = strlen(name);
    for (const char *at = status; (at = strstr(at, name)) != NULL; at++)
        if ((at == status || at[-1] == '\n') && at[size] == ':')
            return at + size + 1 + strspn(at + size + 1, " \t");
    return NULL;
}

pid_t proc_status_inner_id(const char *status) {
    long id = 0;
    for (const char *at = proc_status_field(status, "NSpid"); at && isdigit((unsigned char)*at);
         at += strspn(at, " \t"))
        id = strtol(at, (char **)&at, 10);
    return (pid_t)id;
}

bool proc_list_ids(const char *folder, pid_list *ids) {
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    bool complete = true;
    for (const struct dirent *entry; complete && (entry = readdir(entries));) {
        char *end;
        const long id = strtol(entry->d_name, &end, 10);
        if (id > 0 && *end == '\0')
            complete = ARRAY_PUSH(ids, (pid_t)id);
    }
    closedir(entries);
    return complete;
}

char *proc_environment(pid_t pid, const char *name) {
    size_t size;
    char *all = read_whole_file(proc_path(pid, "environ").text, &size);
    if (!all)
        return NULL;
    char *value = NULL;
    const size_t name_size = strlen(name);
    for (const char *item = all; !value && item < all + size; item += strlen(item) + 1)
        if (strncmp(item, name, name_size) == 0 && item[name_size] == '=')
            value = strdup(item + name_size + 1);
    free(all);
    return value;
}

static _Atomic bool proc_is_foreign;

bool proc_list_own_threads(pid_list *ids) {
    char self[16] = "";
    proc_is_foreign = readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) != getpid();
    const uint32_t first = ids->count;
    const bool listed = proc_list_ids(proc_path(PROC_SELF, "task").text, ids);
    for (uint32_t i = first; proc_is_foreign && i < ids->count; i++)
        ids->items[i] = proc_inner_id(PROC_SELF, ids->items[i]);
    return listed;
}

static bool has_memory(pid_t tid) {
    char *status = read_whole_file(proc_path(tid, "status").text, NULL);
    const bool has = status && proc_status_field(status, "VmSize");
    free(status);
    return has;
}

pid_t proc_living_thread(pid_t pid) {
    if (has_memory(pid))
        return pid;
    pid_list tids = {0};
    proc_list_ids(proc_path(pid, "task").text, &tids);
    pid_t living = -1;
    for (uint32_t i = 0; living < 0 && i < tids.count; i++)
        living = has_memory(tids.items[i]) ? tids.items[i] : -1;
    free(tids.items);
    return living;
}

/* The link count of the task folder is the number of threads plus two. */
uint32_t proc_count_own_threads(void) {
    struct stat folder;
    return stat("/proc/self/task", &folder) == 0 ? (uint32_t)folder.st_nlink - 2 : 0;
}

struct proc_path proc_thread_path(pid_t pid, pid_t tid, const char *entry) {
    char inner[64];
    snprintf(inner, sizeof inner, "task/%d/%s", tid, entry);
    return proc_path(pid, inner);
}

void proc_read_name(pid_t pid, pid_t tid, char name[16]) {
    size_t size = 0;
    char *line = read_whole_file(proc_thread_path(pid, tid, "comm").text, &size);
    snprintf(name, 16, "%.*s", line && size ? (int)size - 1 : 0, line ? line : "");
    free(line);
}

pid_t proc_inner_id(pid_t pid, pid_t tid) {
    char *status = read_whole_file(proc_thread_path(pid, tid, "status").text, NULL);
    const pid_t inner = status ? proc_status_inner_id(status) : 0;
    free(status);
    return inner ? inner : tid;
}

enum proc_likeness proc_compare_with_ours(pid_t pid, const char *entry) {
    struct stat ours, theirs;
    if (stat(proc_path(pid, entry).text, &theirs) != 0 || stat(proc_path(PROC_SELF, entry).text, &ours) != 0)
        return PROC_UNKNOWN;
    if (ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
        return PROC_SAME;
    /* Older versions of gVisor number a namespace anew for each process. */
    return proc_is_gvisor() ? PROC_UNKNOWN : PROC_DIFFERS;
}

pid_t proc_parent(pid_t pid) {
    char *status = read_whole_file(proc_path(pid, "status").text, NULL);
    const char *field = status ? proc_status_field(status, "PPid") : NULL;
    const pid_t parent = field ? (pid_t)strtol(field, NULL, 10) : 0;
    free(status);
    return parent;
}

/* Uses the stat file, which anyone may read. Keeps errno. */
static bool is_runnable(pid_t pid, pid_t tid) {
    const int cause = errno;
    char *stat = read_whole_file(proc_thread_path(pid, tid, "stat").text, NULL);
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    const bool runnable = name_end && strncmp(name_end, ") R", 3) == 0;
    free(stat);
    errno = cause;
    return runnable;
}

int proc_open_view(pid_t pid, pid_t tid) {
    errno = ESRCH;
    return pid == PROC_SELF && proc_is_foreign
               ? -1
               : open(proc_thread_path(pid, tid, "syscall").text, O_RDONLY | O_CLOEXEC);
}

struct kernel_view proc_view_thread(pid_t pid, pid_t tid) {
    const int fd = proc_open_view(pid, tid);
    const struct kernel_view view = proc_read_view(fd, pid, tid);
    if (fd >= 0)
        close_keeping_errno(fd);
    return view;
}

/* The file says "running", or gives the call's number first, and the sp and pc last. */
struct kernel_view proc_read_view(int fd, pid_t pid, pid_t tid) {
    char text[256];
    if (pid == PROC_SELF && proc_is_foreign)
        return (struct kernel_view){.status = VIEW_HIDDEN};
    const ssize_t size = fd >= 0 ? pread(fd, text, sizeof text - 1, 0) : -1;
    if (size <= 0)
        return (struct kernel_view){.status = is_runnable(pid, tid) ? VIEW_RUNNING : VIEW_HIDDEN};
    const char *pc = memrchr(text, ' ', (size_t)size),
               *sp = pc ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
    text[size] = '\0';
    if (!sp)
        return (struct kernel_view){.status = VIEW_RUNNING};
    return (struct kernel_view){VIEW_BLOCKED, strtol(text, NULL, 10), strtoul(sp, NULL, 16),
                                strtoul(pc, NULL, 16)};
}

bool maps_open(struct maps *maps, pid_t pid) {
    maps->lines = (struct line_reader){.fd = open(proc_path(pid, "maps").text, O_RDONLY | O_CLOEXEC)};
    return maps->lines.fd >= 0;
}

void maps_close(struct maps *maps) {
    line_reader_close(&maps->lines);
}

/* LOW-HIGH rwxp OFFSET DEVICE INODE PATH */
static bool parse_mapping(char *at, struct mapping *mapping) {
    mapping->low = strtoull(at, &at, 16);
    mapping->high = strtoull(at + (*at == '-'), &at, 16);
    if (strnlen(at, strlen(" rwxp ")) < strlen(" rwxp "))
        return false;
    mapping->is_code = at[strlen(" rw")] == 'x';
    mapping->is_writable = at[strlen(" r")] == 'w';
    mapping->is_accessible = strncmp(at, " ---", strlen(" ---")) != 0;
    mapping->offset = strtoull(at + strlen(" rwxp "), &at, 16);
    mapping->inode = strtoull(strchrnul(at + (*at == ' '), ' '), &at, 10);
    mapping->path = at + strspn(at, " ");
    return true;
}

bool maps_next(struct maps *maps, struct mapping *mapping) {
    for (char *line; (line = line_reader_next(&maps->lines)) != NULL;)
        if (parse_mapping(line, mapping))
            return true;
    return false;
}

size_t mapping_path_size(const char *path) {
    static const char mark[] = " (deleted)";
    return strlen(path) - (ends_with(path, mark) ? strlen(mark) : 0);
}

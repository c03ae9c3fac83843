#include "outside/jit_names.h"

#include "base/clock.h"
#include "base/proc.h"
#include "base/rootfs.h"
#include "source/environment/process_stat.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_MAP_BYTES = 64 << 20, MAX_BYTES_PER_READING = 128 << 20, PIECE_BYTES = 1 << 16 };

/* A file's time and a process's start are both coarse. */
#define CLOCK_SLACK SECOND

struct origins {
    pid_t parent;
    bool has_parents_program; /* it has not called exec */
    uint64_t started;         /* since the epoch */
};

static struct origins read_origins(pid_t pid) {
    enum { FLAGS_FIELD = 9, FORKED_WITHOUT_EXEC = 0x40 };
    struct process_stat stat = {0};
    process_stat_read(pid, &stat);
    const uint64_t boot = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME);
    return (struct origins){(pid_t)stat.fields[STAT_PARENT],
                            (stat.fields[FLAGS_FIELD] & FORKED_WITHOUT_EXEC) != 0,
                            boot + ticks_as_time(stat.fields[STAT_START])};
}

/* An orphan has a new parent, whose map says nothing about its code. */
static bool have_same_executable(pid_t one, pid_t other) {
    struct stat a, b;
    return stat(proc_path(one, "exe").text, &a) == 0 && stat(proc_path(other, "exe").text, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* False if the process is gone. */
static bool read_owner(struct jit_file *file) {
    struct stat folder;
    const bool is_there = stat(proc_path(file->pid, "").text, &folder) == 0;
    file->owner = is_there ? folder.st_uid : file->owner;
    return is_there;
}

static struct jit_file file_of(pid_t pid, uid_t owner, uint64_t since) {
    struct jit_file file = {pid, proc_inner_id(pid, pid), owner, since, .fd = -1};
    read_owner(&file);
    return file;
}

void jit_names_init(struct jit_names *names, pid_t pid) {
    *names = (struct jit_names){0};
    while (names->count < MAX_JIT_FILES) {
        const struct origins origins = read_origins(pid);
        names->files[names->count++] = file_of(pid, 0, origins.started);
        if (!origins.has_parents_program || !have_same_executable(pid, origins.parent))
            return;
        pid = origins.parent;
    }
}

void jit_names_init_forked(struct jit_names *names, pid_t pid, const struct jit_names *parent) {
    const struct origins origins = read_origins(pid);
    *names = (struct jit_names){
        {file_of(pid, parent->files[0].owner, origins.parent ? origins.started : parent->files[0].since)},
        .count = 1};
    for (const struct jit_file *file = parent->files;
         file < parent->files + parent->count && names->count < MAX_JIT_FILES; file++)
        names->files[names->count++] =
            (struct jit_file){file->pid, file->inner_pid, file->owner, file->since, .fd = -1};
}

static void close_file(struct jit_file *file) {
    if (file->map)
        perf_map_clear(file->map);
    free(file->map);
    if (file->fd >= 0)
        close(file->fd);
    *file = (struct jit_file){file->pid, file->inner_pid, file->owner, file->since, .fd = -1};
}

void jit_names_clear(struct jit_names *names) {
    while (names->count)
        close_file(&names->files[--names->count]);
}

void jit_names_begin_program(struct jit_names *names, uint64_t time) {
    jit_names_clear(names);
    *names = (struct jit_names){{names->files[0]}, .count = 1};
    names->files[0].since = clock_read(CLOCK_REALTIME) - (clock_now() - time);
}

/* Anyone may put something by that name in /tmp. Returns why the file is not used, or NULL. */
static const char *open_file(struct jit_file *file, int root) {
    char name[32];
    snprintf(name, sizeof name, "perf-%d.map", file->inner_pid);
    const int folder = rootfs_find(root, "/tmp", S_IFDIR),
              place = folder < 0 ? -1 : openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    const char *refusal = NULL;
    if (place >= 0 && fstat(place, &status) == 0) {
        const uid_t earlier_owner = file->owner;
        read_owner(file);
        if (!S_ISREG(status.st_mode))
            refusal = "A perf map in /tmp was not used, since it is not a regular file";
        else if (status.st_uid && status.st_uid != file->owner && status.st_uid != earlier_owner)
            refusal = "A perf map in /tmp was not used, since neither root nor the process's user owns it";
        else if (from_timespec(status.st_mtim) + CLOCK_SLACK < file->since)
            refusal = "A perf map in /tmp was not used, since it is older than the program";
        else if ((file->fd = open(descriptor_path(place, NULL).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
            refusal = "A perf map in /tmp could not be read";
    }
    close(place);
    close(folder);
    return refusal;
}

/* Later lines replace earlier ones, so of a huge file we read only the end. */
static void read_new_lines(struct jit_file *file) {
    struct stat status;
    if (!file->map && (file->map = calloc(1, sizeof *file->map)) != NULL)
        file->map->max_bytes = MAX_MAP_BYTES;
    if (!file->map || fstat(file->fd, &status) != 0)
        return;
    const uint64_t size = (uint64_t)status.st_size;
    if (size < file->taken) {
        perf_map_clear(file->map);
        file->taken = 0;
    }
    if (size - file->taken > MAX_BYTES_PER_READING) {
        perf_map_clear(file->map);
        perf_map_skip_line(file->map);
        file->map->has_left_out = true;
        file->taken = size - MAX_BYTES_PER_READING;
    }
    char piece[PIECE_BYTES];
    for (ssize_t got;
         file->taken < size && (got = pread(file->fd, piece, sizeof piece, (off_t)file->taken)) > 0;
         file->taken += (uint64_t)got)
        perf_map_add(file->map, piece, (size_t)got);
}

static void refresh(struct jit_names *names, int root) {
    for (unsigned i = 0; i < names->count; i++) {
        struct jit_file *file = &names->files[i];
        const char *refusal = file->fd < 0 ? open_file(file, root) : NULL;
        names->refusal = i ? names->refusal : refusal;
        if (file->fd >= 0)
            read_new_lines(file);
    }
    names->is_current = true;
}

bool jit_names_find(struct jit_names *names, int root, uintptr_t address, struct jit_function *function) {
    if (!names->is_current)
        refresh(names, root);
    for (const struct jit_file *file = names->files; file < names->files + names->count; file++) {
        const struct jit_function *found = file->map ? perf_map_find(file->map, address) : NULL;
        if (found) {
            *function = *found;
            return true;
        }
    }
    return false;
}

const char *jit_names_warning(const struct jit_names *names) {
    const struct perf_map *map = names->files[0].map;
    if (names->refusal)
        return names->refusal;
    if (!map)
        return "Code that was generated at run time is [unknown], since there is no /tmp/perf-PID.map to "
               "name it";
    return map->has_left_out ? "A perf map is too large to be held, so some generated code is [unknown]" : "";
}

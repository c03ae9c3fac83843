/* Follows the perf map of one process: /tmp/perf-PID.map, as the process sees both the folder and its id. */
#pragma once
#include "outside/perf_map.h"

#include <sys/types.h>

/* A forked child also runs code that only the map of its parent names. */
enum { MAX_JIT_FILES = 4 };

struct jit_file {
    pid_t pid, inner_pid;
    uid_t owner;
    uint64_t since; /* when the program began, since the epoch. An older file is an earlier program's */
    int fd;         /* -1 until it has been found */
    uint64_t taken;
    struct perf_map *map; /* owned, or NULL */
};

struct jit_names {
    struct jit_file files[MAX_JIT_FILES]; /* its own, and then those of its ancestors */
    unsigned count;
    bool is_current;
    const char *refusal; /* static: why its own file is not used, or NULL */
};

/* After either of these, call jit_names_clear. The second is for a forked child, which may have ended
 * already. */
void jit_names_init(struct jit_names *names, pid_t pid);
void jit_names_init_forked(struct jit_names *names, pid_t pid, const struct jit_names *parent);
void jit_names_clear(struct jit_names *names);

/* After an exec at this time, by clock_now. */
void jit_names_begin_program(struct jit_names *names, uint64_t time);

/* The next search first reads what has been added to the files. */
static inline void jit_names_expire(struct jit_names *names) {
    names->is_current = false;
}

/* `root` is the process's root folder. The name lasts until the next call. */
bool jit_names_find(struct jit_names *names, int root, uintptr_t address, struct jit_function *function);

/* Returns a static sentence that says why some code may have no name, or an empty one. */
const char *jit_names_warning(const struct jit_names *names);

/* Where another process has its code, and our copies of the files that samples have touched. Needs the peek
 * guard. */
#pragma once
#include "base/array.h"
#include "base/proc.h"
#include "native/modules.h"
#include "outside/code_cache.h"
#include "outside/image.h"
#include "outside/jit_names.h"

struct region {
    struct mapping mapping; /* owns its path */
    enum { REGION_UNTOUCHED, REGION_COPIED, REGION_UNREADABLE, REGION_GENERATED } state;
    uintptr_t shift; /* from its addresses to those of the copy */
};

struct copied_file {
    uint64_t inode, stamp;
    char *path;
    int file;
    struct image image;
};

struct space {
    struct foreign_code code;
    pid_t pid;
    int root;
    struct modules *modules; /* borrowed; set it before the first walk */
    ARRAY(struct region) regions;
    ARRAY(struct copied_file) files;
    struct jit_names jit;
    struct code_cache generated;
    bool has_generated;   /* a region, since the last exec */
    bool has_new_jvm;     /* libjvm has been mapped. The reader clears this */
    bool is_stale;        /* records of a mapping may have been lost */
    char unreadable[256]; /* the first file that could not be read, or empty */
};

/* Call space_clear afterwards. */
void space_init(struct space *space, pid_t pid);
void space_clear(struct space *space);

/* Use instead of space_init for a forked child, which may have ended already. */
void space_init_forked(struct space *space, pid_t pid, const struct space *parent);

/* After an exec at this time, by clock_now. */
void space_begin_program(struct space *space, uint64_t time);

/* Later walks make new copies, for other `modules`. */
void space_forget_copies(struct space *space);

/* Takes the place of whatever was at those addresses. */
void space_add(struct space *space, const struct mapping *mapping);

/* Call before new samples are walked, since a JIT may have written more. */
void space_expire_generated(struct space *space);

/* The newest region that holds the address, or NULL. */
const struct region *space_region_at(struct space *space, uintptr_t address);

/* Whether a JIT wrote the code at that address. Also gives its entry in the perf map, whose name is missing
 * if the map has none. The name is valid until the next call. */
bool space_find_generated(struct space *space, uintptr_t address, struct jit_function *function);

/* Adds what /proc shows now. */
void space_read(struct space *space);

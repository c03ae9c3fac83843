/* The executable and libraries that samples have touched. A handler finds each on first contact, from the
 * loader's own list, so there is nothing to scan at the start and a library loaded later is no different. Ids
 * are never reused: a module that is loaded at the address of a closed one gets a new id. */
#pragma once
#include "base/binary_id.h"
#include "sigsafe/store.h"

enum { MODULES_MAX = 4096, MODULE_HEAD_BYTES = 4096 };

/* A copy of .debug_frame, which follows the rows. */
struct debug_frame {
    size_t mapped;
    uintptr_t section;
    uint32_t count;
    struct debug_frame_row {
        uint32_t function; /* in the module */
        uint32_t record;   /* in the section */
    } rows[];
};

struct module {
    uintptr_t low, high;    /* the ELF header, and the end of the last segment */
    uintptr_t bias;         /* added to the file's addresses */
    uintptr_t eh_frame_hdr; /* 0 if there is none, like the next two */
    uintptr_t dynamic;
    uintptr_t build_id_address;
    struct binary_id id;
    uintptr_t first_end; /* of the mapping that begins at `low` */
    uint32_t path;       /* in the store's names, as the loader has it */
    uint32_t real_path;  /* likewise, as the kernel had it at first contact; else `path` */
    /* Two files without build ids can look alike in memory. A change in the loader's record shows when to ask
     * the kernel again. */
    _Atomic uintptr_t link;
    _Atomic uint64_t link_hash;
    bool permanent;
    /* A copy that we have mapped of another process's module. It has descriptors of its file (-1 for the
     * vDSO) and of that process's root folder (-1 if out of reach), to which `path` is relative. */
    bool foreign;
    int file, root;
    struct debug_frame *_Atomic debug_frame; /* owned, or NULL; see debug_frame.h for these three */
    _Atomic bool lacks_cfi;
    bool sought_debug_frame;
    _Atomic bool ready;
};

struct modules {
    struct store *store;
    uintptr_t first_link, page_size, vdso;
    struct table rules; /* a cache for the unwinder */
    _Atomic uint32_t count;
    struct module items[MODULES_MAX];
};

/* Another process's code. `to_copy` leads from one of its addresses to that in our copy, or to 0.
 * Code that a JIT wrote has no copy, and is left to another walker. */
struct foreign_code {
    uintptr_t (*to_copy)(struct foreign_code *code, uintptr_t address);
    bool (*is_generated)(struct foreign_code *code, uintptr_t address);
};

static inline uintptr_t code_in_reach(struct foreign_code *foreign_or_null, uintptr_t address) {
    return foreign_or_null ? foreign_or_null->to_copy(foreign_or_null, address) : address;
}

static inline bool code_is_generated(struct foreign_code *foreign_or_null, uintptr_t address) {
    return foreign_or_null && foreign_or_null->is_generated(foreign_or_null, address);
}

/* All functions need the peek guard. The first five are not signal-safe. */
struct modules *modules_new(struct store *store);
void modules_free(struct modules *modules_or_null);

/* Promises that the module at this address is never unloaded, which saves checking it. */
void modules_mark_permanent(struct modules *modules, uintptr_t address);

/* Takes `low`, `bias`, `path`, `file`, `root` and any `eh_frame_hdr` from `copy`, and reads the rest. NULL if
 * it is no module. */
const struct module *modules_add_foreign(struct modules *modules, const struct module *copy,
                                         uintptr_t program_headers);

/* The id in `modules` of a module that another list has, whether or not it is still loaded. MODULES_MAX if
 * there is no room. */
uint32_t modules_copy(struct modules *modules, const struct modules *from, uint32_t id);

/* The module that is at this address now, or NULL. `workspace` has MODULE_HEAD_BYTES. */
const struct module *modules_find(struct modules *modules, uintptr_t address, char *workspace);

bool module_is_loaded(const struct module *module, char *workspace);

uint64_t module_hash_head(const void *head, size_t size);

static inline bool module_holds(const struct module *module, uintptr_t address) {
    return address >= module->low && address < module->high;
}

static inline uint32_t module_id(const struct modules *modules, const struct module *module) {
    return (uint32_t)(module - modules->items);
}

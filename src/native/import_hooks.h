/* Keeps a set of functions redirected in every module, also in those that are loaded later. Each owner
 * has one set at a time. Needs the peek guard from install to remove, and the caller serialises. */
#pragma once
#include "native/definitions.h"

#include <stdbool.h>
#include <stddef.h>

enum hook_owner { HOOKS_FOR_MEMORY, HOOKS_FOR_LOCKS, HOOKS_FOR_ALL };

struct import_hook {
    const char *name; /* static */
    struct definition real;
    uintptr_t hook;
    /* Marks a function of the allocator. A module that has bound any such function elsewhere uses another
     * allocator, and gets none of these hooks. */
    bool of_allocator;
    enum hook_owner owner;
};

/* Copies the hook. It does nothing for a function that is not defined. */
void import_hooks_add(struct import_hook hook);

/* Leaves alone our own module, and the one that begins at `excluded`, which may be 0. */
void import_hooks_install(uintptr_t excluded);

/* Redirects the modules that are new. Any call of dlsym does that too, which is how a program usually gets to
 * the code of a library that it has just opened. */
void import_hooks_refresh(void);

/* The hooks may still be called afterwards, by a program that has kept their addresses. */
void import_hooks_remove(enum hook_owner owner);

/* For a forked child. The hooks stay, but new modules no longer get them. */
void import_hooks_after_fork(void);

/* The path of a module that was left with another allocator, or an empty text. */
const char *import_hooks_missed(void);

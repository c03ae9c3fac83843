/* Hooks the program's allocator. A call that is not sampled costs a few instructions. Every call goes on to
 * the function that it would have reached, also after a run. Needs the peek guard. */
#pragma once
#include "native/import_hooks.h"

struct allocator {
    uintptr_t module, libc;             /* their lowest addresses, which may be equal */
    size_t (*usable_size)(void *block); /* or NULL */
};

struct allocator allocator_find(void);

/* Adds them to the set of import_hooks.h. Call it after tracker_open. */
void malloc_hooks_add(const struct allocator *allocator, bool with_frees);

/* Writes what the hooks cannot see in this process, or an empty text. */
void malloc_hooks_explain_gaps(const struct allocator *allocator, char *note, size_t capacity);

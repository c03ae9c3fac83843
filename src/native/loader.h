/* The dynamic loader's list of modules. Not signal-safe. */
#pragma once
#include <link.h>
#include <stdbool.h>

/* Like dl_iterate_phdr, but a concurrent fork waits until it returns. Otherwise glibc would leave that
 * function's lock held in the child, which would hang in its first dlopen. If the program's own thread has
 * left it so, this visits only the executable. No module can come or go in such a child. */
void loader_each_module(int (*visit)(struct dl_phdr_info *module, size_t size, void *context), void *context);

/* The first module of that list. */
struct dl_phdr_info loader_executable(void);

/* Forks wait from the first call of this function, or of those above. */
void loader_watch_forks(void);

/* Whether this is such a child, in which dlopen would not return. */
bool loader_is_stuck(void);

/* Whether the loader is known to look for the module's imports in the whole program first. With RTLD_DEEPBIND
 * it begins with the module's own libraries. Needs the peek guard. */
bool loader_binds_globally(const struct dl_phdr_info *module);

/* glibc's lock on its list of modules. A child inherits it as held if another thread was in dl_iterate_phdr,
 * dlopen or dlclose at the fork, and dl_iterate_phdr then never returns there. */
#pragma once
#include <stdbool.h>

/* Call it once, while the lock can be taken. */
void loader_lock_find(void);

/* False too if the lock was not found. */
bool loader_lock_is_held(void);

/* Runs our code on a new thread before the thread's own, and again as it ends. Needs the peek guard.
 * Threads that were not made by pthread_create, or by a library loaded since the last refresh, are missed. */
#pragma once
#include <stdbool.h>

/* Both are static functions that tolerate a call after thread_hook_remove. The caller serialises these three.
 */
void thread_hook_install(void (*on_start)(void), void (*on_end)(void));

/* Extends the hook to libraries that have been loaded since, and returns whether there were any. */
bool thread_hook_refresh(void);

void thread_hook_remove(void);

/* Runs our code on a new thread before the thread's own, and again as it ends. Needs the peek guard. It
 * misses threads that are not made by pthread_create, and those made by a library that was loaded since the
 * last refresh. */
#pragma once
#include <pthread.h>
#include <stdbool.h>

/* Both are static functions that tolerate a call after thread_hook_remove. The caller serialises these three.
 */
void thread_hook_install(void (*on_start)(void), void (*on_end)(void));

/* Extends the hook to libraries that have been loaded since, and returns whether there were any. */
bool thread_hook_refresh(void);

void thread_hook_remove(void);

typedef int thread_creator(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                           void *argument);

/* Promises, before any install, that every new thread will be made by the function below. No import is then
 * redirected, and the loader's lock is never taken, which a fork could leave locked in the child. */
void thread_hook_expect_calls(void);
int thread_hook_create(thread_creator *create, pthread_t *thread, const pthread_attr_t *attributes,
                       void *(*routine)(void *), void *argument);

#include "source/thread_hook.h"

#include "base/sanitizers.h"
#include "native/imports.h"
#include "source/signals.h"

#include <pthread.h>
#include <stdlib.h>

static void (*_Atomic start_callback)(void), (*_Atomic end_callback)(void);
static pthread_key_t end_key;
static bool has_end_key;
static uint64_t hooked_generation;
static bool changed_last_time, expects_calls;
static _Atomic bool is_installed;

struct thread_start {
    void *(*routine)(void *);
    void *argument;
};

static void on_thread_end(void *unused) {
    (void)unused;
    end_callback();
}

/* Ends in a tail call, so it leaves no frame in the thread's stacks. */
static void *begin_thread(void *allocated) {
    const struct thread_start start = *(struct thread_start *)allocated;
    free(allocated);
    if (expects_calls)
        signals_unblock_ours();
    pthread_setspecific(end_key, &end_key);
    sanitizer_pause();
    start_callback();
    sanitizer_resume();
    return start.routine(start.argument);
}

static int create_hooked(thread_creator *create, pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument) {
    struct thread_start *start = is_installed ? malloc(sizeof *start) : NULL;
    if (!start)
        return create(thread, attributes, routine, argument);
    *start = (struct thread_start){routine, argument};
    const int result = create(thread, attributes, begin_thread, start);
    if (result != 0)
        free(start);
    return result;
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                         void *argument) {
    return create_hooked(pthread_create, thread, attributes, routine, argument);
}

void thread_hook_expect_calls(void) {
    expects_calls = true;
}

int thread_hook_create(thread_creator *create, pthread_t *thread, const pthread_attr_t *attributes,
                       void *(*routine)(void *), void *argument) {
    return expects_calls ? create_hooked(create, thread, attributes, routine, argument)
                         : create(thread, attributes, routine, argument);
}

void thread_hook_install(void (*on_start)(void), void (*on_end)(void)) {
    start_callback = on_start;
    end_callback = on_end;
    has_end_key = has_end_key || pthread_key_create(&end_key, on_thread_end) == 0;
    is_installed = has_end_key;
    hooked_generation = 0;
    thread_hook_refresh();
}

/* The loader lists a library before it has filled in its imports, so the libraries are checked once more
 * after each change. */
bool thread_hook_refresh(void) {
    if (expects_calls)
        return false;
    const uint64_t generation = imports_generation();
    const bool changed = generation != hooked_generation;
    if (has_end_key && (changed || changed_last_time))
        imports_redirect("pthread_create", (uintptr_t)pthread_create, (uintptr_t)create_thread);
    hooked_generation = generation;
    changed_last_time = changed;
    return changed;
}

void thread_hook_remove(void) {
    is_installed = false;
    if (!expects_calls)
        imports_redirect("pthread_create", (uintptr_t)create_thread, (uintptr_t)pthread_create);
}

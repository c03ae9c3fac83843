/* A thread of our own, which sleeps until there is work to do or a socket speaks. */
#pragma once
#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct watcher;

/* The functions run on the watcher's thread. */
struct watcher_job {
    /* Returns the time of the next call, or 0 to end the thread. The first call is made at once. */
    uint64_t (*step)(struct watcher *watcher, void *context, bool channel_is_readable);
    void (*finish)(void *context); /* may be NULL */
    void *context;
    int channel; /* -1, or open until the thread ends */
};

struct watcher *watcher_start(struct watcher_job job, struct error *error);

/* Ends the thread and frees the watcher. From another thread it waits for that, so hold no lock that `step`
 * takes. From `step` itself it returns at once. False if the thread is stuck, as in a JVM that has halted:
 * what it uses must then be leaked. */
bool watcher_end(struct watcher *watcher_or_null);

/* Such threads are not sampled. */
bool watcher_has_thread(pid_t tid);

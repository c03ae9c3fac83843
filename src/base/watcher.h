/* A background thread of sonde's, which sleeps until work is due or a socket becomes readable. */
#pragma once
#include "base/error.h"

#include <semaphore.h>
#include <stdint.h>
#include <sys/types.h>

struct watcher;

/* The functions run on the watcher's thread. */
struct watcher_job {
    /* Returns the time of the next call, or 0 to end the thread. The first call is made at once. */
    uint64_t (*step)(struct watcher *watcher, void *context, bool channel_is_readable);
    void (*finish)(void *context); /* may be NULL */
    void *context;
    int channel;   /* -1, or open until the thread ends */
    sem_t *wakeup; /* NULL, or posted to have `step` called early. Ignored while there is a channel */
    /* The thread shares no descriptor with the application, which can then neither close one that the thread
     * has just opened, nor find its number taken. Needs Linux 5.9. */
    bool own_descriptors;
    bool punctual; /* preempt the running thread on waking. Needs Linux 6.12 */
};

struct watcher *watcher_start(struct watcher_job job, struct error *error);

/* Ends the thread and frees the watcher. From another thread it waits for that, so hold no lock that `step`
 * takes. From `step` itself it returns at once. False if the thread is stuck, as in a JVM that has halted:
 * what it uses must then be leaked. */
bool watcher_end(struct watcher *watcher_or_null);

/* Applies `punctual` to the calling thread. Threads and children that it creates later inherit that. */
void watcher_be_punctual(void);

clockid_t watcher_cpu_clock(const struct watcher *watcher);

/* Calls `work` on a new thread that has its own descriptor table, and waits for it. If no such thread can be
 * made, calls it on this thread. */
void watcher_run_with_own_descriptors(void (*work)(void *context), void *context);

/* Whether the thread is a watcher. Watchers are not sampled. */
bool watcher_has_thread(pid_t tid);
uint32_t watcher_thread_count(void);

/* Call in a forked child, which has none of the watchers' threads. */
void watcher_forget_threads(void);

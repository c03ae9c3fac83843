#include "agent/watcher.h"

#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

struct watcher {
    pthread_t thread;
    watcher_step *step;
    int channel;
    sem_t ending;
    bool ended_itself;
};

/* Neither way of waiting needs a descriptor of its own, which the application could close. */
static bool wait_until(struct watcher *watcher, uint64_t deadline, bool *readable) {
    if (watcher->channel >= 0) {
        *readable = poll(&(struct pollfd){watcher->channel, POLLIN, 0}, 1, milliseconds_until(deadline)) > 0;
        return sem_trywait(&watcher->ending) != 0;
    }
    const struct timespec until = to_timespec(deadline);
    return sem_clockwait(&watcher->ending, CLOCK_MONOTONIC, &until) != 0;
}

static void *watch(void *argument) {
    struct watcher *watcher = argument;
    pthread_setname_np(pthread_self(), "sonde");
    bool readable = false;
    uint64_t next;
    while ((next = watcher->step(watcher, readable)) != 0 && wait_until(watcher, next, &readable)) {
    }
    if (watcher->ended_itself)
        free(watcher);
    return NULL;
}

/* The application's signals are not for our thread. Faults must still reach the peek guard. */
static int create_without_signals(struct watcher *watcher) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const int result = pthread_create(&watcher->thread, NULL, watch, watcher);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

struct watcher *watcher_start(watcher_step *step, int channel, struct error *error) {
    struct watcher *watcher = malloc(sizeof *watcher);
    if (watcher) {
        *watcher = (struct watcher){.step = step, .channel = channel};
        sem_init(&watcher->ending, 0, 0);
        if ((errno = create_without_signals(watcher)) == 0)
            return watcher;
    }
    fail_errno(error, "Cannot start the profiler's thread");
    free(watcher);
    return NULL;
}

void watcher_end(struct watcher *watcher_or_null) {
    struct watcher *watcher = watcher_or_null;
    if (!watcher)
        return;
    if (pthread_equal(watcher->thread, pthread_self())) {
        watcher->ended_itself = true;
        pthread_detach(watcher->thread);
        return;
    }
    sem_post(&watcher->ending);
    if (watcher->channel >= 0)
        shutdown(watcher->channel, SHUT_RD);
    pthread_join(watcher->thread, NULL);
    free(watcher);
}

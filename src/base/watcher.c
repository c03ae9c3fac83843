#include "base/watcher.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/sanitizers.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LEAST_STACK_BYTES ((size_t)2 << 20) /* musl would give 128 KB */
#define JOIN_TIMEOUT (10 * SECOND)

struct watcher {
    pthread_t thread;
    struct watcher_job job;
    sem_t begun, own_wakeup;
    _Atomic bool ending;
    bool ended_itself;
};

static _Atomic pid_t own_threads[16];

static void replace_own_thread(pid_t old, pid_t new) {
    for (size_t i = 0; i < COUNT_OF(own_threads); i++)
        if (atomic_compare_exchange_strong(&own_threads[i], &(pid_t){old}, new))
            return;
}

bool watcher_has_thread(pid_t tid) {
    for (size_t i = 0; i < COUNT_OF(own_threads); i++)
        if (own_threads[i] == tid)
            return true;
    return false;
}

uint32_t watcher_thread_count(void) {
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(own_threads); i++)
        count += own_threads[i] != 0;
    return count;
}

void watcher_forget_threads(void) {
    for (size_t i = 0; i < COUNT_OF(own_threads); i++)
        own_threads[i] = 0;
}

/* Neither way of waiting needs a descriptor of its own, which the application could close. */
static bool wait_until(struct watcher *watcher, uint64_t deadline, bool *readable) {
    const struct timespec until = to_timespec(deadline);
    if (watcher->job.channel >= 0)
        *readable =
            poll(&(struct pollfd){watcher->job.channel, POLLIN, 0}, 1, milliseconds_until(deadline)) > 0;
    else
        sem_clockwait(watcher->job.wakeup, CLOCK_MONOTONIC, &until);
    return !watcher->ending;
}

static void leave_shared_descriptors(void) {
    enum { CLOSE_RANGE = 436, UNSHARE_FIRST = 2 };
    syscall(CLOSE_RANGE, 0U, ~0U, UNSHARE_FIRST);
}

/* A thread with a shorter time slice gets the processor as soon as it wakes, but gets no more CPU time in
 * total. Some seccomp filters kill a process for this call, so it is never made under a filter. */
void watcher_be_punctual(void) {
    prctl(PR_SET_TIMERSLACK, 1); /* or it would wake together with the program's own timers */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice, deadline, period;
    } attributes;
    if (prctl(PR_GET_SECCOMP) != 0 || syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.slice = 100 * MICROSECOND;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *watch(void *argument) {
    struct watcher *watcher = argument;
    sanitizer_pause();
    pthread_setname_np(pthread_self(), "sonde");
    replace_own_thread(0, gettid());
    if (watcher->job.own_descriptors)
        leave_shared_descriptors();
    if (watcher->job.punctual)
        watcher_be_punctual();
    sem_post(&watcher->begun);
    bool readable = false;
    uint64_t next;
    while ((next = watcher->job.step(watcher, watcher->job.context, readable)) != 0 &&
           wait_until(watcher, next, &readable)) {
    }
    if (watcher->job.finish)
        watcher->job.finish(watcher->job.context);
    replace_own_thread(gettid(), 0);
    if (watcher->ended_itself)
        free(watcher);
    sanitizer_resume();
    return NULL;
}

/* Our thread must not receive the application's signals. Faults stay unblocked, for the peek guard. */
static int create_without_signals(pthread_t *thread, void *(*routine)(void *), void *argument) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGILL); /* from a trap in a function that we also call */
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_attr_t attributes;
    size_t usual = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &usual);
    pthread_attr_setstacksize(&attributes, usual > LEAST_STACK_BYTES ? usual : LEAST_STACK_BYTES);
    const int result = pthread_create(thread, &attributes, routine, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

struct task {
    void (*work)(void *context);
    void *context;
};

static void *run_task(void *argument) {
    const struct task *task = argument;
    replace_own_thread(0, gettid());
    leave_shared_descriptors();
    sanitizer_pause();
    task->work(task->context);
    sanitizer_resume();
    replace_own_thread(gettid(), 0);
    return NULL;
}

void watcher_run_with_own_descriptors(void (*work)(void *context), void *context) {
    pthread_t thread;
    struct task task = {work, context};
    if (create_without_signals(&thread, run_task, &task) == 0)
        pthread_join(thread, NULL);
    else
        work(context);
}

struct watcher *watcher_start(struct watcher_job job, struct error *error) {
    struct watcher *watcher = malloc(sizeof *watcher);
    if (watcher) {
        *watcher = (struct watcher){.job = job};
        sem_init(&watcher->begun, 0, 0);
        sem_init(&watcher->own_wakeup, 0, 0);
        watcher->job.wakeup = job.wakeup ? job.wakeup : &watcher->own_wakeup;
        if ((errno = create_without_signals(&watcher->thread, watch, watcher)) == 0) {
            TEMP_FAILURE_RETRY(sem_wait(&watcher->begun));
            return watcher;
        }
    }
    fail_errno(error, "Cannot start the profiler's thread");
    free(watcher);
    return NULL;
}

bool watcher_end(struct watcher *watcher_or_null) {
    struct watcher *watcher = watcher_or_null;
    if (!watcher)
        return true;
    if (pthread_equal(watcher->thread, pthread_self())) {
        watcher->ending = watcher->ended_itself = true;
        pthread_detach(watcher->thread);
        return true;
    }
    watcher->ending = true;
    sem_post(watcher->job.wakeup);
    if (watcher->job.channel >= 0)
        shutdown(watcher->job.channel, SHUT_RD);
    const struct timespec limit = to_timespec(clock_read(CLOCK_REALTIME) + JOIN_TIMEOUT);
    if (pthread_timedjoin_np(watcher->thread, NULL, &limit) != 0) {
        pthread_detach(watcher->thread);
        return false;
    }
    free(watcher);
    return true;
}

clockid_t watcher_cpu_clock(const struct watcher *watcher) {
    clockid_t clock = 0;
    pthread_getcpuclockid(watcher->thread, &clock);
    return clock;
}

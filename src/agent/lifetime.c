#include "agent/lifetime.h"

#include "agent/fatal_signals.h"
#include "base/clock.h"
#include "base/proc.h"
#include "sigsafe/random.h"
#include "source/signals.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXIT_TIMEOUT (30 * SECOND)
#define STALL_TIMEOUT (4 * SECOND) /* longer than a wait for the CLI */
#define POLL_PERIOD (50 * MICROSECOND)

/* The lock's holder may be waiting for a JVM that will never go on, so the wait for it is bounded. It is
 * made only once, since the JVM calls here for each time that it has loaded the agent. */
static void shut_down(struct agent *agent, bool jvm_usable) {
    const bool may_be_stuck = !jvm_usable && hotspot_is_present(&agent->java.vm);
    static _Atomic bool has_given_up;
    agent->java.heap_is_closed = agent->java.vm.heap.collects_concurrently;
    const uint64_t timeout = has_given_up ? 0 : may_be_stuck ? SECOND : EXIT_TIMEOUT;
    const struct timespec limit = to_timespec(clock_read(CLOCK_REALTIME) + timeout);
    if (!fair_lock_take_by(&agent->lock, &limit)) {
        has_given_up = true;
        return;
    }
    agent->java.gone = agent->java.gone || !jvm_usable;
    const struct request *owner = agent->run.owner;
    if (owner && request_channel(owner) >= 0)
        channel_send(request_channel(owner), MESSAGE_EXITING, NULL, 0);
    /* The profile comes after what the program has printed, and not inside one of its lines. */
    if (owner && !jvm_usable && owner->profiles == &owner->to_log.sink)
        fflush(stdout);
    const struct run ended = owner ? run_end(agent, true) : (struct run){0};
    agent->shutting_down = true;
    agent->java.gone = true;
    fair_lock_release(&agent->lock);
    run_dispose_of(ended);
}

void lifetime_shut_down(struct agent *agent, bool jvm_usable) {
    if (!agent_is_in_this_process(agent))
        return;
    lifetime_await_death(agent);
    struct own_work work;
    own_work_begin(&work);
    shut_down(agent, jvm_usable);
    own_work_end(&work);
    lifetime_await_death(agent);
}

/* The caller may have interrupted malloc, so the watcher does the work. The caller stops waiting if the
 * watcher stalls. */
bool lifetime_leave(struct agent *agent, enum departure how) {
    if (!agent_is_in_this_process(agent) || !agent->watcher_clock || watcher_has_thread(gettid()))
        return false;
    if (how == LEAVING_FOR_GOOD)
        agent->java.gone = true;
    agent->departure = how;
    sem_post(&agent->wakeup);
    uint64_t worked = 0, last_moved = clock_now();
    for (clockid_t clock; (clock = agent->watcher_clock) != 0 && clock_now() - last_moved < STALL_TIMEOUT;) {
        const uint64_t before = worked;
        if ((worked = clock_read(clock)) != before)
            last_moved = clock_now();
        /* By system call, since a sleep is a cancellation point. */
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = POLL_PERIOD}, NULL);
    }
    signals_drain();
    return true;
}

void lifetime_die(struct agent *agent) {
    if (!agent_is_in_this_process(agent))
        return;
    agent->is_dying = true;
    lifetime_leave(agent, LEAVING_FOR_GOOD);
}

void lifetime_await_death(const struct agent *agent) {
    for (uint64_t waited = 0; agent->is_dying && agent_is_in_this_process(agent) && waited < EXIT_TIMEOUT;
         waited += SECOND)
        syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 1}, NULL);
}

/* Returns whether there was a thread to end. */
static bool end_own_threads(struct agent *agent, struct run (*stop)(struct agent *agent)) {
    struct own_work work;
    own_work_begin(&work);
    fair_lock_take(&agent->lock);
    const uint32_t others = proc_count_own_threads() - watcher_thread_count();
    const struct run stopped = stop(agent);
    fair_lock_release(&agent->lock);
    run_dispose_of(stopped);
    /* The kernel still counts a thread for a moment after it has been joined. */
    const uint64_t limit = clock_now() + SECOND;
    while (others == 1 && proc_count_own_threads() > 1 && clock_now() < limit)
        clock_sleep(POLL_PERIOD);
    own_work_end(&work);
    return stopped.watcher != NULL;
}

static struct run suspend_if_running(struct agent *agent) {
    return agent->run.watcher ? run_suspend(agent) : (struct run){0};
}

bool lifetime_suspend_threads(struct agent *agent) {
    return agent_is_in_this_process(agent) && agent->watcher_clock &&
           end_own_threads(agent, suspend_if_running);
}

static struct run end_for_filter(struct agent *agent) {
    if (!agent->run.owner)
        return (struct run){0};
    if (agent->run.owner->origin != FROM_LAUNCHER)
        agent->session->note =
            "The run ended when the program installed a seccomp filter that forbids the agent's "
            "system calls. To sample the rest, launch it with: sonde -- COMMAND";
    return run_end(agent, true);
}

bool lifetime_confine(struct agent *agent) {
    if (agent->process && !agent_is_in_this_process(agent))
        return false;
    if (agent->process) {
        end_own_threads(agent, end_for_filter);
        signals_drain();
    }
    fatal_signals_watch_all(false);
    agent->is_confined = true;
    return true;
}

void lifetime_return(struct agent *agent) {
    const int saved_errno = errno;
    struct own_work work;
    own_work_begin(&work);
    fair_lock_take(&agent->lock);
    run_continue(agent);
    fair_lock_release(&agent->lock);
    own_work_end(&work);
    errno = saved_errno;
}

/* Any of the parent's threads may have been changing the other data, so that is leaked, not freed. */
void lifetime_after_fork(struct agent *agent) {
    struct request *request = agent->run.owner;
    agent->inherited =
        request && request_is_preloaded(request) && !hotspot_is_present(&agent->java.vm) ? request : NULL;
    agent->parents_recording =
        fair_lock_reset(&agent->lock) && agent->session ? agent->session->segment->recording : NULL;
    agent->session = NULL;
    agent->run = (struct run){0};
    agent->watcher_clock = 0;
    agent->is_dying = false;
    agent->process = 0;
    random_seed = random_at(clock_now() + (uint64_t)getpid());
    peek_guard_after_fork();
    watcher_forget_threads();
}

void lifetime_begin_in_child(struct agent *agent) {
    struct request *request = agent->inherited;
    if (!request)
        return;
    const int saved_errno = errno;
    if (getpid() == 1)
        fatal_signals_watch_all(false);
    struct own_work work;
    own_work_begin(&work);
    recording_free(agent->parents_recording);
    agent->inherited = NULL;
    request_enter_child(request);
    struct error ignored;
    fair_lock_take(&agent->lock);
    if (request->profiles)
        run_begin(agent, request, &ignored);
    fair_lock_release(&agent->lock);
    own_work_end(&work);
    errno = saved_errno;
}

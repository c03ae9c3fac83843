#include "outside/outside.h"

#include "base/clock.h"
#include "base/proc.h"
#include "base/watcher.h"
#include "native/second_unwinder.h"
#include "outside/events.h"
#include "outside/remote_process.h"
#include "outside/wall.h"
#include "source/thread_filter.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define LONGEST_PERIOD_FOR_WALL (10 * MILLISECOND)

/* Threads can start while we open events for the others, so they are listed several times. The last
 * descriptors below the limit are left for opening files. */
enum { MAX_LISTINGS = 4, RESERVED_DESCRIPTORS = 128 };

/* Reading one process's gauges opens several files each second. */
enum { MOST_WITH_GAUGES = 16 };

struct outside {
    struct sampling_settings settings;
    struct ring_plan plan;
    const char *agent_name;
    int epoll, timer;
    rlim_t descriptor_limit;
    struct ticker ticker;
    struct rings *rings;
    ARRAY(struct remote_process *) processes;
    struct idmap process_by_pid;
    struct idmap unwanted; /* by pid: processes that have inherited our events, and are not sampled */
    uint64_t samples;
    uint64_t unsampled_cpu;  /* of children that had no sample; it is added to the next profile */
    uint64_t brief_children; /* that ended without a sample, since the last outside_hand_over */
    uint64_t samples_before; /* `samples` at the last outside_hand_over */
};

static struct remote_process *process_with(const struct outside *outside, pid_t pid) {
    uint32_t index;
    return idmap_get(&outside->process_by_pid, (uint64_t)pid, &index) ? outside->processes.items[index]
                                                                      : NULL;
}

/* NULL when memory runs out. */
static struct remote_process *add_forked(struct outside *outside, pid_t pid, struct remote_process *parent,
                                         const struct perf_record *record) {
    struct remote_process *child = remote_new_forked(pid, parent, record->tid, record->time);
    if (child && ARRAY_PUSH(&outside->processes, child)) {
        if (idmap_put(&outside->process_by_pid, (uint64_t)pid, outside->processes.count - 1))
            return child;
        outside->processes.count--;
    }
    remote_free(child);
    return NULL;
}

static bool is_sampled_by(const struct remote_process *process_or_null, const struct perf_record *record) {
    return process_or_null && !process_or_null->is_left && event_set_wrote(process_or_null->events, record);
}

/* The record of its fork may have been lost. */
static struct remote_process *add_unknown_process(struct outside *outside, const struct perf_record *record) {
    const uint64_t key = (uint64_t)record->pid;
    uint32_t ignored;
    if (record->kind == RECORD_THREAD_END && record->tid == record->pid)
        idmap_remove(&outside->unwanted, key);
    if (record->kind != RECORD_SAMPLE || idmap_get(&outside->unwanted, key, &ignored))
        return NULL;
    struct remote_process *parent = process_with(outside, proc_parent(record->pid)),
                          *child = is_sampled_by(parent, record) && proc_living_thread(record->pid) > 0
                                       ? add_forked(outside, record->pid, parent, record)
                                       : NULL;
    if (!child) {
        idmap_put(&outside->unwanted, key, 0);
        return NULL;
    }
    proc_read_name(child->pid, child->pid, child->name);
    space_read(&child->space);
    return child;
}

/* The kernel does not say whose records did not fit, and they may have been mappings. */
static void take_loss(struct outside *outside, struct remote_process *writer_or_null,
                      const struct perf_record *record) {
    if (outside->processes.count)
        remote_apply_record(record, writer_or_null ? writer_or_null : outside->processes.items[0],
                            outside->plan.period, NULL);
    for (uint32_t i = 0; i < outside->processes.count; i++)
        outside->processes.items[i]->space.is_stale = true;
}

static void take_record(const struct perf_record *record, void *context) {
    struct outside *outside = context;
    struct remote_process *process = process_with(outside, record->pid);
    if (!process)
        process = add_unknown_process(outside, record);
    if (record->kind == RECORD_LOSS)
        take_loss(outside, process, record);
    else if (!is_sampled_by(process, record))
        return;
    else if (record->kind != RECORD_FORK)
        outside->samples += remote_apply_record(record, process, outside->plan.period, outside->agent_name);
    else if (!process_with(outside, record->child))
        add_forked(outside, record->child, process, record);
}

static void drain(struct outside *outside) {
    for (uint32_t i = 0; i < outside->processes.count; i++)
        space_expire_generated(&outside->processes.items[i]->space);
    rings_drain(outside->rings, take_record, outside);
}

/* Starting */

static bool check_settings(const struct sampling_settings *settings, struct error *error) {
    if (!settings->everything && sampling_needs_jvm(settings))
        return fail(error, PROCESS_HAS_NO_JVM);
    if (!settings->everything &&
        (settings->events[EVENT_NATIVEMEM].is_wanted || settings->events[EVENT_NATIVELIVE].is_wanted))
        return fail(error, "Calls of malloc can be seen only from inside a program that is linked "
                           "dynamically. Launch it with sonde -- COMMAND, or use -e rss");
    if ((!settings->everything && settings->events[EVENT_NATIVELOCK].is_wanted) || *settings->windows.begin)
        return fail(error, "Native locks and --begin work only inside a program that is linked dynamically. "
                           "Launch it with sonde -- COMMAND");
    if (settings->windows.is_ttsp || *settings->jdk_recording)
        return fail(error, "%s is not supported with non-Java processes",
                    settings->windows.is_ttsp ? "ttsp" : "jfrsync");
    bool needs_agent = settings->window;
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        needs_agent |= settings->events[event].rate_limit != 0;
    if (needs_agent)
        return fail(
            error,
            "--keep and --ratelimit work only inside a process. Launch the program with: sonde -- COMMAND");
    if (settings->engine == ENGINE_CTIMER || settings->engine == ENGINE_ITIMER)
        return fail(
            error,
            "Timers work only inside a process. Use -e cpu, or launch the program with: sonde -- COMMAND");
    return outside_events_check(&settings->perf, error) &&
           (settings->cstack != CSTACK_LIBUNWIND || second_unwinder_load(error));
}

static bool start_timer(struct outside *outside) {
    outside->ticker = ticker_new(ticker_period(outside->settings.events[EVENT_WALL].interval));
    outside->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    return epoll_ctl(outside->epoll, EPOLL_CTL_ADD, outside->timer,
                     &(struct epoll_event){.events = EPOLLIN}) == 0;
}

/* A thread needs a descriptor for each processor. */
static rlim_t raise_descriptor_limit(void) {
    struct rlimit limit = {0, 0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0 ? limit.rlim_max
                                                                                           : limit.rlim_cur;
}

struct outside *outside_new(const struct sampling_settings *settings, const char *agent_name_or_null,
                            struct error *error) {
    if (!check_settings(settings, error))
        return NULL;
    struct outside *outside = malloc(sizeof *outside);
    if (!outside) {
        fail_memory(error);
        return NULL;
    }
    const uint64_t period = settings->engine ? settings->interval
                            : settings->events[EVENT_WALL].interval < LONGEST_PERIOD_FOR_WALL
                                ? settings->events[EVENT_WALL].interval
                                : LONGEST_PERIOD_FOR_WALL;
    *outside = (struct outside){
        .settings = *settings,
        .plan = {period_new(period > SHORTEST_PERIOD ? period : SHORTEST_PERIOD), settings->user_only,
                 settings->kernel_only,
                 (settings->engine || settings->perf.count) && settings->cstack != CSTACK_NONE,
                 settings->perf.count > 0},
        .agent_name = agent_name_or_null,
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .timer = -1,
        .descriptor_limit = raise_descriptor_limit()};
    peek_guard_acquire();
    if (outside->epoll < 0 || (settings->events[EVENT_WALL].is_wanted && !start_timer(outside)))
        fail_errno(error, "Cannot wait for the samples");
    else if ((outside->rings = rings_new(&outside->plan, outside->epoll, error)) != NULL)
        return outside;
    outside_free(outside);
    return NULL;
}

void outside_free(struct outside *outside_or_null) {
    struct outside *outside = outside_or_null;
    if (!outside)
        return;
    for (uint32_t i = 0; i < outside->processes.count; i++)
        remote_free(outside->processes.items[i]);
    free(outside->processes.items);
    idmap_clear(&outside->process_by_pid);
    idmap_clear(&outside->unwanted);
    rings_free(outside->rings);
    close(outside->timer);
    close(outside->epoll);
    free(outside);
    peek_guard_release();
}

static void drop_process(struct outside *outside, uint32_t index) {
    struct remote_process **slot = &outside->processes.items[index], *dropped = *slot;
    *slot = outside->processes.items[--outside->processes.count];
    idmap_put(&outside->process_by_pid, (uint64_t)(*slot)->pid, index);
    idmap_remove(&outside->process_by_pid, (uint64_t)dropped->pid);
    remote_free(dropped);
}

/* A thread that is filtered out is still watched for the libraries that it loads. Sets errno on failure. */
static bool watch_thread(const struct outside *outside, struct remote_process *process, pid_t tid,
                         unsigned how) {
    const struct thread_filter *filter = &outside->settings.filter;
    const struct event_set *events = process->events;
    const bool is_wanted = *filter->names || filter_has_id(filter, remote_own_id(process, tid));
    const bool with_clock =
        is_wanted && (outside->settings.engine || outside->settings.events[EVENT_WALL].is_wanted);
    errno = EMFILE;
    if ((events->descriptors.count &&
         (rlim_t)events->descriptors.items[events->descriptors.count - 1] + RESERVED_DESCRIPTORS >
             outside->descriptor_limit) ||
        !rings_watch(outside->rings, tid, how | (with_clock ? WATCH_SAMPLES : 0),
                     is_wanted && process->counters ? &process->counters->settings : NULL, process->events))
        return false;
    char name[16];
    proc_read_name(process->pid, tid, name);
    remote_add_thread(process, tid, name);
    return true;
}

/* A thread that a watched one has started is in the records, and must not be watched twice. Returns the errno
 * of the last failure. */
static int watch_threads(struct outside *outside, struct remote_process *process, unsigned how) {
    int cause = ESRCH;
    for (unsigned listings = 0, added = 1; added && listings < MAX_LISTINGS; listings++) {
        pid_list tids = {0};
        proc_list_ids(proc_path(process->pid, "task").text, &tids);
        drain(outside);
        added = process->unwatched = 0;
        for (uint32_t i = 0; i < tids.count; i++) {
            if (remote_thread(process, tids.items[i]))
                continue;
            const bool watched = watch_thread(outside, process, tids.items[i], how);
            added += watched;
            process->unwatched += !watched && errno != ESRCH;
            cause = watched ? cause : errno;
        }
        free(tids.items);
        if (!listings)
            space_read(&process->space);
    }
    return cause;
}

bool outside_add(struct outside *outside, pid_t pid, bool from_exec, struct error *error) {
    drain(outside);
    if (outside_has(outside, pid))
        return true;
    struct remote_process *process = remote_new(pid, &outside->settings);
    if (!process)
        return fail_memory(error);
    if ((outside->settings.events[EVENT_RSS].is_wanted && !resident_check(pid, error)) ||
        !outside_events_prepare(process, from_exec, error) ||
        !(ARRAY_PUSH(&outside->processes, process) || fail_memory(error))) {
        remote_free(process);
        return false;
    }
    process->awaits_exec = from_exec;
    process->rss.started = from_exec ? clock_now() : 0; /* then all its memory is new */
    const uint32_t index = outside->processes.count - 1;
    const int cause = idmap_put(&outside->process_by_pid, (uint64_t)pid, index)
                          ? watch_threads(outside, process, from_exec ? WATCH_FROM_EXEC : 0)
                          : ENOMEM;
    if (process->events->descriptors.count) {
        remote_read_facts(process); /* only now would we hear of an exec */
        remote_update_rss(process, true);
        return true;
    }
    drop_process(outside, index);
    errno = cause;
    if (cause == EACCES || cause == EPERM)
        return fail(error, "No permission to sample process %d. Run sonde as its user, or as root", pid);
    return fail_errno(error, "Cannot sample process %d", pid);
}

bool outside_has(const struct outside *outside, pid_t pid) {
    return process_with(outside, pid) != NULL;
}

void outside_leave(struct outside *outside, pid_t pid) {
    drain(outside);
    struct remote_process *process = process_with(outside, pid);
    if (!process)
        return;
    process->is_left = true;
    if (process->threads.count)
        idmap_put(&outside->unwanted, (uint64_t)pid, 0);
}

void outside_list_forked(const struct outside *outside, pid_list *pids) {
    for (uint32_t i = 0; i < outside->processes.count; i++)
        if (outside->processes.items[i]->is_forked && !ARRAY_PUSH(pids, outside->processes.items[i]->pid))
            return;
}

void outside_list_new_jvms(struct outside *outside, pid_list *pids) {
    for (uint32_t i = 0; i < outside->processes.count; i++) {
        struct remote_process *process = outside->processes.items[i];
        if (process->space.has_new_jvm && ARRAY_PUSH(pids, process->pid))
            process->space.has_new_jvm = false;
    }
}

int outside_descriptor(const struct outside *outside) {
    return outside->epoll;
}

uint64_t outside_samples(const struct outside *outside) {
    return outside->samples;
}

/* During the run */

static void tick_if_due(struct outside *outside) {
    const uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct itimerspec left = {0};
    if (!outside->settings.events[EVENT_WALL].is_wanted ||
        (timerfd_gettime(outside->timer, &left) == 0 && from_timespec(left.it_value)))
        return;
    if (outside->ticker.ticks == 1) /* by now a launched command has been forked, and will not inherit it */
        watcher_be_punctual();
    const struct span span = ticker_tick(&outside->ticker);
    for (uint32_t i = 0; span.count && i < outside->processes.count; i++) {
        outside_wall_tick(outside->processes.items[i], &outside->ticker, span.count,
                          outside->plan.period.real);
        outside->samples += span.count * outside->processes.items[i]->threads.count;
    }
    const uint64_t next = ticker_next(&outside->ticker, clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
    timerfd_settime(outside->timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = to_timespec(next)},
                    NULL);
}

static bool has_nothing(const struct profile *profile) {
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].lost)
            return false;
    return !profile->samples.count;
}

/* Each child may begin a whole interval away from its first sample. */
static bool misses_brief_children(const struct outside *outside) {
    enum { FEWEST_TO_REPORT = 20, SAMPLES_PER_CHILD = 2 };
    return outside->settings.engine && outside->brief_children >= FEWEST_TO_REPORT &&
           outside->brief_children * SAMPLES_PER_CHILD > outside->samples - outside->samples_before;
}

static void hand_over(struct outside *outside, struct remote_process *process, struct outside_sink sink) {
    struct profile *profile = remote_take_profile(process, &outside->plan);
    if (profile && process->is_forked && has_nothing(profile)) {
        outside->unsampled_cpu += profile->times.cpu;
        profile_free(profile);
        return;
    }
    if (profile) {
        profile->times.cpu += outside->unsampled_cpu;
        outside->unsampled_cpu = 0;
    }
    if (profile && !process->is_forked && misses_brief_children(outside))
        profile_add_note(profile,
                         "Many children ended before their first sample, so short processes count for "
                         "too little. A shorter interval with -i sees more of them");
    sink.take(profile,
              &(struct outside_origin){process->pid, process->name, process->cgroup, process->space.modules},
              sink.context);
}

bool outside_work(struct outside *outside, struct outside_sink sink) {
    epoll_wait(outside->epoll, (struct epoll_event[64]){0}, 64, 0); /* poll clears a ring's readiness */
    uint32_t with_gauges = 0;
    for (uint32_t i = 0; i < outside->processes.count; i++) {
        remote_read_clocks(outside->processes.items[i]);
        with_gauges += !outside->processes.items[i]->is_forked;
    }
    drain(outside);
    for (uint32_t i = outside->processes.count; i-- > 0;) {
        struct remote_process *process = outside->processes.items[i];
        if (process->has_ended || process->is_left || !process->threads.count) {
            outside->brief_children += process->is_forked && !process->sampled_time;
            hand_over(outside, process, sink);
            drop_process(outside, i);
            continue;
        }
        remote_read_facts(process);
        remote_update_rss(process, false);
        if (!process->is_forked && with_gauges <= MOST_WITH_GAUGES)
            remote_read_environment(process);
        if (process->space.is_stale)
            space_read(&process->space);
    }
    tick_if_due(outside);
    return outside->processes.count > 0;
}

void outside_hand_over(struct outside *outside, struct outside_sink sink) {
    outside_work(outside, sink);
    for (uint32_t i = 0; i < outside->processes.count; i++) {
        remote_update_rss(outside->processes.items[i], true);
        if (!outside->processes.items[i]->has_ended)
            cgroup_name_read(outside->processes.items[i]->pid, outside->processes.items[i]->cgroup);
        hand_over(outside, outside->processes.items[i], sink);
        remote_renew(outside->processes.items[i]);
    }
    outside->brief_children = 0;
    outside->samples_before = outside->samples;
}

/* Samples every thread by wall-clock time, whatever it is doing, and wakes none. */
#include "base/proc.h"
#include "base/watcher.h"
#include "source/cpu/perf_clock.h"
#include "source/pause/pauses.h"
#include "source/signals.h"
#include "source/source.h"
#include "source/thread_filter.h"
#include "source/thread_slots.h"
#include "source/thread_timer.h"
#include "source/ticker.h"
#include "source/wall/idle_check.h"
#include "source/wall/switch_budget.h"

#include <stdio.h>
#include <sys/resource.h>

enum { MOST_VIEWS = 64, TICKS_TO_CLOSE_VIEW = 20 };

/* A blocked thread's samples are counted in batches of this long. */
#define BATCH (400 * MILLISECOND)

struct wall {
    struct source source;
    struct recorder *recorder;
    struct self_sample_plan self_samples;
    sem_t wakeup;
    struct watcher *watcher;
    pthread_mutex_t lock; /* over the rest, but for what the handler does to a self-sample */
    struct ticker ticker;
    uint64_t next_tick;
    struct span span;    /* of the present tick */
    uint32_t recording;  /* its serial, in the present tick */
    uint64_t views_left; /* how many more may be kept open */
    bool listing_failed;
    /* gVisor's timers fire when the thread may have blocked since. The JDK repeats a call that is cut short;
     * others may not. */
    bool timers_are_late;
    struct idle_check idle_check;
    struct switch_budget switch_budget;
    struct thread_list list;
    _Atomic uint32_t alarmed_slots[THREAD_IDS]; /* plus one */
};

static struct gate gate;
static uint64_t serial;

static bool wall_on_signal(int signal, const siginfo_t *info, const ucontext_t *context) {
    (void)signal;
    const uint64_t trap = token_of_trap(info),
                   token = info->si_code == SI_TIMER ? (uintptr_t)info->si_value.sival_ptr : trap;
    const bool ours = token_is_of(TOKEN_OF_WALL, token);
    struct wall *wall = (ours || trap) && gate.state ? gate_enter(&gate) : NULL;
    if (!wall)
        return ours;
    const struct interruption interruption = {info, context, 0};
    const uint32_t alarmed = trap ? wall->alarmed_slots[gettid() % THREAD_IDS] : 0;
    struct self_sample *self_sample =
        &wall->list.slots[alarmed ? alarmed - 1 : token % TOKEN_SLOTS].self_sample;
    if (alarmed)
        self_sample_take_alarm(self_sample, &wall->self_samples, interruption);
    else if (!trap && self_sample->token == token)
        self_sample_take_timer(self_sample, &wall->self_samples, interruption);
    gate_leave(&gate);
    return ours;
}

/* If a new recording has begun meanwhile, it stays held for the thread's next sample. */
static void count_held(struct wall *wall, struct watched *watched) {
    if (!watched->held.value || recorder_repeat(wall->recorder, watched->sample, watched->held))
        watched->held = (struct timed_amount){0};
}

/* A batch has the time of its first tick, so that it can be told on which side of a call's edge it lies. */
static void hold(const struct wall *wall, struct watched *watched, struct span span) {
    struct timed_amount *held = &watched->held;
    *held = (struct timed_amount){.time = held->value ? held->time
                                                      : ticker_first_of(wall->ticker.period, span.count),
                                  held->count + span.count,
                                  held->value + span.value};
}

/* For running time that has no stack. */
static void count_without_stack(struct wall *wall, struct watched *watched, uint64_t count) {
    struct capture capture;
    if (!count || !capture_thread(&capture, wall->recorder, EVENT_WALL, watched->ids.java_thread,
                                  watched->ids.tid, count))
        return;
    capture.key.state = STATE_RUNNING;
    capture.began = ticker_first_of(wall->ticker.period, count);
    capture_count(&capture, &(raw_frame){raw_marker(MARKER_NOT_SAMPLED)}, 1, count,
                  count * wall->ticker.period);
    capture_end(&capture);
}

static void close_perf_events(struct watched *watched, void *context) {
    struct wall *wall = context;
    wall->alarmed_slots[watched->ids.tid % THREAD_IDS] = 0;
    self_sample_close_alarm(&watched->self_sample, &wall->self_samples);
    switch_log_close(&watched->ids.switches);
}

static void close_view(struct wall *wall, struct watched *watched) {
    if (!watched->ids.view.inode)
        return;
    if (descriptor_is_unchanged(watched->ids.view))
        close(watched->ids.view.fd);
    watched->ids.view.inode = 0;
    wall->views_left++;
}

/* For a thread that has to be looked at in tick after tick. */
static void keep_view(struct wall *wall, struct watched *watched) {
    if (watched->ids.view.inode && !descriptor_is_unchanged(watched->ids.view))
        close_view(wall, watched);
    if (watched->ids.view.inode || !wall->views_left)
        return;
    watched->ids.view = descriptor_watch(proc_open_view(PROC_SELF, watched->ids.tid));
    wall->views_left -= watched->ids.view.inode != 0;
}

static void forget(struct wall *wall, struct watched *watched) {
    close_view(wall, watched);
    count_held(wall, watched);
    close_perf_events(watched, wall);
    self_sample_close(&watched->self_sample, &wall->self_samples);
    count_without_stack(wall, watched,
                        watched->held.count + pending_samples_trim(&watched->self_sample.pending, 0));
    thread_list_remove(&wall->list, watched);
}

/* The application can change the filter's ids during the run. */
static bool may_be_wanted(const struct wall *wall, int32_t tid) {
    const struct thread_filter *filter = &wall->recorder->settings.filter;
    return *filter->names || filter_has_id(filter, tid);
}

static uint32_t slot_of(const struct wall *wall, const struct watched *watched) {
    return (uint32_t)(watched - wall->list.slots);
}

/* Only threads that run need them, and in a large pool most never do. */
static void open_perf_events(struct wall *wall, struct watched *watched) {
    const int32_t tid = watched->ids.tid;
    const uint64_t shared = thread_slots_token(tid);
    watched->has_run = true;
    if (switch_log_open(&watched->ids.switches, tid) &&
        self_sample_add_alarm(&watched->self_sample, &wall->self_samples, tid,
                              shared ? shared : token_make(TOKEN_OF_WALL, 0, 0)))
        wall->alarmed_slots[tid % THREAD_IDS] = slot_of(wall, watched) + 1;
}

static void ask_for_stack(struct wall *wall, struct watched *watched, uint64_t count, bool has_moved) {
    struct self_sample *self_sample = &watched->self_sample;
    pending_samples_add(&self_sample->pending, count, has_moved);
    count_without_stack(wall, watched,
                        pending_samples_trim(&self_sample->pending, wall->self_samples.timer_limits.waiting));
    if (watched->ids.java_thread || !wall->timers_are_late)
        self_sample_arm(self_sample, &wall->self_samples, watched->ids.tid, watched->ids.cpu_time,
                        token_make(TOKEN_OF_WALL, ++serial, slot_of(wall, watched)));
}

static void look_at(struct watched *watched, void *context) {
    struct wall *wall = context;
    const int32_t tid = watched->ids.tid;
    const uint64_t cpu_time = watched->ids.cpu_time;
    count_held(wall, watched);
    const bool wanted = !watcher_has_thread(tid) && may_be_wanted(wall, tid);
    if (wanted && (watched->ids.view.inode || (cpu_time && !watched->still_ticks)))
        keep_view(wall, watched);
    watched->still_ticks = 0;
    watched->sample = 0;
    watched->seen = wanted
                        ? probe(wall->recorder, EVENT_WALL, &watched->ids, wall->span.count, &watched->sample)
                        : SEEN_NOTHING;
    const uint64_t carried = watched->held.count, period = wall->ticker.period;
    watched->held = (struct timed_amount){0};
    if (watched->seen == SEEN_NOTHING)
        return;
    /* With a log of switches, a thread that this one has preempted is seen from outside too. */
    const bool is_working = watched->seen == SEEN_RUNNING ||
                            (watched->seen == SEEN_WOKEN && switch_log_position(&watched->ids.switches));
    const uint64_t cpu_used =
                       cpu_time && !wall->recorder->is_in_window ? watched->ids.cpu_time - cpu_time : 0,
                   missed = unseen_work_claim(&watched->unseen, &wall->ticker, wall->span.count, cpu_used,
                                              is_working),
                   due = wall->span.count + carried, running = watched->seen == SEEN_RUNNING ? due : missed;
    if (!watched->has_run && (running || watched->seen == SEEN_WOKEN))
        open_perf_events(wall, watched);
    if (running)
        ask_for_stack(wall, watched, running, cpu_used != 0);
    hold(wall, watched, (struct span){due - running, (due - running) * period});
}

static bool repeat(struct wall *wall, struct watched *watched) {
    if (++watched->still_ticks == TICKS_TO_CLOSE_VIEW)
        close_view(wall, watched);
    if (!handle_is_of(watched->sample, wall->recording) || !may_be_wanted(wall, watched->ids.tid) ||
        (watched->ids.pause_count && watched->ids.pause_count != pause_count() + 1))
        return false;
    if (watched->held.value + wall->span.value > BATCH)
        count_held(wall, watched);
    hold(wall, watched, wall->span);
    return true;
}

/* A clock that has gone back belongs to another thread with the same id. */
static void follow(struct wall *wall, struct watched *watched) {
    const uint64_t cpu_time = clock_read(thread_cpu_clock(watched->ids.tid));
    const bool stood_still = cpu_time == watched->ids.cpu_time;
    if (!cpu_time || cpu_time < watched->ids.cpu_time)
        forget(wall, watched);
    else if (!stood_still || watched->seen != SEEN_BLOCKED || !repeat(wall, watched))
        look_at(watched, wall);
}

static void follow_quiet(struct wall *wall, uint32_t count) {
    struct thread_list *list = &wall->list;
    const bool none_ran = idle_check_passes(&wall->idle_check, list, count);
    for (struct watched *watched = list->slots; watched < list->slots + list->slots_used; watched++) {
        if (!watched->quiet || (none_ran && repeat(wall, watched)))
            continue;
        const uint64_t before = watched->ids.cpu_time;
        follow(wall, watched);
        idle_check_explain(&wall->idle_check, watched->ids.cpu_time - before);
    }
}

static void sample_all(struct wall *wall) {
    struct thread_list *list = &wall->list;
    thread_list_match_java_threads(list, wall->recorder->vm);
    wall->recording = recorder_serial(wall->recorder);
    switch_budget_check(&wall->switch_budget, list, wall->ticker.period, close_perf_events, wall);
    uint32_t quiet_count = 0;
    for (struct watched *watched = list->slots; watched < list->slots + list->slots_used; watched++) {
        watched->quiet = watched->ids.tid && idle_check_is_quiet(wall->recorder->vm, watched);
        quiet_count += watched->quiet;
        if (watched->ids.tid && !watched->quiet)
            follow(wall, watched);
    }
    follow_quiet(wall, quiet_count);
    wall->listing_failed |= !thread_list_update(list, wall->recorder->vm, look_at, wall);
}

static uint64_t step(struct watcher *watcher, void *context, bool readable) {
    (void)watcher, (void)readable;
    struct wall *wall = context;
    pthread_mutex_lock(&wall->lock);
    for (uint32_t i = 0; wall->self_samples.wakeup && i < wall->list.slots_used; i++)
        self_sample_silence(&wall->list.slots[i].self_sample);
    if (clock_now() >= wall->next_tick) {
        const uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
        wall->span = ticker_tick(&wall->ticker);
        if (wall->span.count && recorder_is_in_window(wall->recorder))
            sample_all(wall);
        wall->next_tick = ticker_next(&wall->ticker, clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
    }
    pthread_mutex_unlock(&wall->lock);
    return wall->next_tick;
}

/* On the watcher's thread, which may have a descriptor table of its own. */
static void close_descriptors(void *context) {
    struct wall *wall = context;
    pthread_mutex_lock(&wall->lock);
    for (uint32_t i = 0; i < wall->list.slots_used; i++) {
        self_sample_close_alarm(&wall->list.slots[i].self_sample, &wall->self_samples);
        close_view(wall, &wall->list.slots[i]);
    }
    pthread_mutex_unlock(&wall->lock);
}

static void maintain(struct source *source) {
    signals_report_takeover(((struct wall *)source)->self_samples.timer_signal, source->info.shortfall,
                            sizeof source->info.shortfall);
}

static void describe_shortfall(struct wall *wall) {
    const struct ticker *ticker = &wall->ticker;
    struct source_info *info = &wall->source.info;
    if (wall->listing_failed)
        snprintf(info->shortfall, sizeof info->shortfall,
                 "New threads were missed for a time: /proc/self/task could not be read");
    else if (ticker->ticks && ticker->periods > 10 + ticker->ticks * 3 / 2)
        snprintf(info->shortfall, sizeof info->shortfall,
                 "The wall clock could look at the threads only every %llu ms; their times still add up",
                 (unsigned long long)(ticker->periods * ticker->period / ticker->ticks / MILLISECOND));
}

static void flush(struct source *source) {
    struct wall *wall = (struct wall *)source;
    struct thread_list *list = &wall->list;
    pthread_mutex_lock(&wall->lock);
    for (struct watched *watched = list->slots; watched < list->slots + list->slots_used; watched++) {
        if (!watched->ids.tid)
            continue;
        count_held(wall, watched);
        count_without_stack(wall, watched, pending_samples_trim(&watched->self_sample.pending, 0));
    }
    describe_shortfall(wall);
    pthread_mutex_unlock(&wall->lock);
}

static bool stop(struct source *source) {
    struct wall *wall = (struct wall *)source;
    struct thread_list *list = &wall->list;
    const bool watcher_ended = watcher_end(wall->watcher);
    if (!gate_replace(&gate, NULL) || !watcher_ended)
        return false;
    for (struct watched *watched = list->slots; watched < list->slots + list->slots_used; watched++)
        if (watched->ids.tid)
            forget(wall, watched);
    idmap_clear(&list->slot_by_tid);
    pages_release(wall, sizeof *wall);
    return true;
}

static int signal_for(const struct sampling_settings *settings) {
    return settings->wall_signal ? settings->wall_signal : SIGVTALRM;
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    (void)java;
    return settings->events[EVENT_WALL].is_wanted ? EVENT_BIT(EVENT_WALL) : 0;
}

static bool check(const struct java *java, const struct sampling_settings *settings, struct source_info *info,
                  struct error *error) {
    (void)java;
    *info = (struct source_info){.engine = "wall_clock",
                                 .asked_interval = settings->events[EVENT_WALL].interval,
                                 .interval = ticker_period(settings->events[EVENT_WALL].interval)};
    return signals_check(signal_for(settings), error) &&
           (access("/proc/self/task", R_OK) == 0 ||
            fail_errno(error, "Cannot list this process's threads in /proc/self/task"));
}

/* Alarms need SIGTRAP, and take at most a tenth of the descriptors. */
static uint64_t alarms_allowed(const struct sampling_settings *settings) {
    struct rlimit limit = {0, 0};
    struct error ignored;
    getrlimit(RLIMIT_NOFILE, &limit);
    return !settings->wall_signal && perf_can_trap() && switch_log_works() &&
                   signals_listen(SIGTRAP, wall_on_signal, &ignored)
               ? limit.rlim_cur / 10
               : 0;
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    if (!signals_listen(signal_for(&recorder->settings), wall_on_signal, error))
        return NULL;
    struct wall *wall = pages_reserve(sizeof *wall);
    if (!wall) {
        fail_memory(error);
        return NULL;
    }
    wall->source = (struct source){*info, maintain, flush, .stop = stop};
    wall->recorder = recorder;
    const bool own_descriptors = !hotspot_is_present(&java->vm);
    sem_init(&wall->wakeup, 0, 0);
    wall->self_samples = (struct self_sample_plan){recorder,
                                                   info->interval,
                                                   signal_for(&recorder->settings),
                                                   thread_timer_soonest(),
                                                   pending_samples_limits(scheduler_tick(), info->interval),
                                                   alarms_allowed(&recorder->settings),
                                                   own_descriptors ? &wall->wakeup : NULL};
    struct rlimit descriptors = {0, 0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    wall->views_left = descriptors.rlim_cur / 100 < MOST_VIEWS ? descriptors.rlim_cur / 100 : MOST_VIEWS;
    wall->timers_are_late = proc_is_gvisor();
    wall->ticker = ticker_new(info->interval);
    pthread_mutex_init(&wall->lock, NULL);
    thread_slots_share_signals(wall_on_signal);
    gate_open(&gate, wall);
    wall->watcher = watcher_start((struct watcher_job){.step = step,
                                                       .finish = close_descriptors,
                                                       .wakeup = &wall->wakeup,
                                                       .context = wall,
                                                       .channel = -1,
                                                       .punctual = true,
                                                       .own_descriptors = own_descriptors},
                                  error);
    if (wall->watcher)
        return &wall->source;
    stop(&wall->source);
    return NULL;
}

const struct source_kind wall_source = {events, check, start};

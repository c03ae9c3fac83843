#include "source/wall/wall.h"

#include "base/watcher.h"
#include "source/signals.h"
#include "source/thread_filter.h"
#include "source/thread_timer.h"
#include "source/wall/audit.h"

#include <stdio.h>

/* Enough to wake up, and to set the timers of a few threads. */
#define LEAD_ON_SCHEDULER_TICK (200 * MICROSECOND)

/* A blocked thread's samples are counted in batches of this long. */
#define BATCH (400 * MILLISECOND)

struct wall {
    struct source source;
    struct recorder *recorder;
    int signal;
    struct watcher *ticker;
    pthread_mutex_t lock; /* over the rest, but for what the handler does to a nudge */
    struct metronome metronome;
    struct span span;   /* of the present tick */
    uint32_t recording; /* its serial, in the present tick */
    bool listing_failed;
    struct audit audit;
    struct roster roster;
};

static struct gate gate;
static uint64_t serial;

static bool wall_on_signal(int signal, const siginfo_t *info, const ucontext_t *context) {
    (void)signal;
    const uint64_t token = info->si_code == SI_TIMER ? (uintptr_t)info->si_value.sival_ptr : 0;
    if (!token_is_of(TOKEN_OF_WALL, token))
        return false;
    struct wall *wall = gate_enter(&gate);
    if (!wall)
        return true;
    struct nudge *nudge = &wall->roster.slots[token % TOKEN_SLOTS].nudge;
    if (nudge->token == token)
        nudge_take(nudge, wall->recorder, context);
    gate_leave(&gate);
    return true;
}

/* If a new recording has begun meanwhile, it stays held for the thread's next sample. */
static void count_held(struct wall *wall, struct watched *watched) {
    if (!watched->held.value || recorder_repeat(wall->recorder, watched->sample, watched->held))
        watched->held = (struct timed_amount){0};
}

static void hold(const struct wall *wall, struct watched *watched, struct span span) {
    struct timed_amount *held = &watched->held;
    *held = (struct timed_amount){held->value ? held->time : wall->metronome.counted_until - span.value,
                                  held->count + span.count, held->value + span.value};
}

/* A tick can fall between the settling of one recording and the start of the next, which then lacks the
 * entry. */
static void write_off(struct wall *wall, struct watched *watched) {
    struct capture capture;
    if (watched->nudge.owed_value && !receipt_is_of(watched->not_sampled, recorder_serial(wall->recorder)) &&
        capture_thread(&capture, wall->recorder, EVENT_WALL, 0, watched->subject.tid, 0)) {
        capture.key.state = STATE_RUNNING;
        watched->not_sampled = capture_count(&capture, &(raw_frame){raw_marker(MARKER_NOT_SAMPLED)}, 1, 0, 0);
        capture_end(&capture);
    }
    nudge_write_off(&watched->nudge, wall->recorder, watched->not_sampled);
}

static void forget(struct wall *wall, struct watched *watched) {
    count_held(wall, watched);
    nudge_close(&watched->nudge);
    watched->nudge.owed_count += watched->held.count;
    watched->nudge.owed_value += watched->held.value;
    write_off(wall, watched);
    roster_remove(&wall->roster, watched);
}

/* The application can change the filter's ids during the run. */
static bool may_be_wanted(const struct wall *wall, int32_t tid) {
    const struct thread_filter *filter = &wall->recorder->settings.filter;
    return *filter->names || filter_has_id(filter, tid);
}

static void look_at(struct watched *watched, void *context) {
    struct wall *wall = context;
    const int32_t tid = watched->subject.tid;
    receipt sample = 0;
    watched->still_ticks = 0;
    count_held(wall, watched);
    const bool wanted = !watcher_has_thread(tid) && may_be_wanted(wall, tid);
    watched->seen =
        wanted ? probe(wall->recorder, &watched->subject, wall->span.count, &sample) : SEEN_NOTHING;
    *(watched->seen == SEEN_RUNNING ? &watched->not_sampled : &watched->sample) = sample;
    const struct span due = {wall->span.count + watched->held.count, wall->span.value + watched->held.value};
    watched->held = (struct timed_amount){0};
    if (watched->seen == SEEN_RUNNING)
        nudge_arm(&watched->nudge, tid, wall->signal,
                  token_make(TOKEN_OF_WALL, ++serial, (uint32_t)(watched - wall->roster.slots)), due);
    else if (watched->seen != SEEN_NOTHING)
        hold(wall, watched, due);
}

static bool repeat(struct wall *wall, struct watched *watched) {
    watched->still_ticks++;
    if (!receipt_is_of(watched->sample, wall->recording) || !may_be_wanted(wall, watched->subject.tid))
        return false;
    if (watched->held.value + wall->span.value > BATCH)
        count_held(wall, watched);
    hold(wall, watched, wall->span);
    return true;
}

/* A clock that has gone back belongs to another thread with the same id. */
static void follow(struct wall *wall, struct watched *watched) {
    const uint64_t cpu_time = clock_read(thread_cpu_clock(watched->subject.tid));
    const bool stood_still = cpu_time == watched->subject.cpu_time;
    if (!cpu_time || cpu_time < watched->subject.cpu_time)
        forget(wall, watched);
    else if (!stood_still || watched->seen != SEEN_BLOCKED || !repeat(wall, watched))
        look_at(watched, wall);
}

static void follow_quiet(struct wall *wall, uint32_t count) {
    struct roster *roster = &wall->roster;
    const bool none_ran = audit_passes(&wall->audit, roster, count);
    for (struct watched *watched = roster->slots; watched < roster->slots + roster->slots_used; watched++) {
        if (!watched->quiet || (none_ran && repeat(wall, watched)))
            continue;
        const uint64_t before = watched->subject.cpu_time;
        follow(wall, watched);
        audit_explain(&wall->audit, watched->subject.cpu_time - before);
    }
}

static void sample_all(struct wall *wall) {
    struct roster *roster = &wall->roster;
    roster_match_java_threads(roster, wall->recorder->vm);
    wall->recording = recorder_serial(wall->recorder);
    uint32_t quiet_count = 0;
    for (struct watched *watched = roster->slots; watched < roster->slots + roster->slots_used; watched++) {
        watched->quiet = watched->subject.tid && audit_is_quiet(wall->recorder->vm, watched);
        quiet_count += watched->quiet;
        if (watched->subject.tid && !watched->quiet)
            follow(wall, watched);
    }
    follow_quiet(wall, quiet_count);
    wall->listing_failed |= !roster_update(roster, wall->recorder->vm, look_at, wall);
}

/* A running thread's timer fires on the scheduler's next tick. Those come at whole multiples of their length,
 * so we look just before one, and the thread has not moved far. */
static uint64_t before_scheduler_tick(uint64_t time, uint64_t period) {
    const uint64_t tick = scheduler_tick(), late = time + LEAD_ON_SCHEDULER_TICK;
    return period < 2 * tick ? time : time + (tick - late % tick) % tick;
}

static uint64_t step(struct watcher *watcher, void *context, bool readable) {
    (void)watcher, (void)readable;
    struct wall *wall = context;
    const uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    pthread_mutex_lock(&wall->lock);
    wall->span = metronome_tick(&wall->metronome);
    if (wall->span.count)
        sample_all(wall);
    const uint64_t next = metronome_next(&wall->metronome, clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
    pthread_mutex_unlock(&wall->lock);
    return before_scheduler_tick(next, wall->metronome.period);
}

static void tend(struct source *source) {
    signals_report_takeover(((struct wall *)source)->signal, source->info.shortfall,
                            sizeof source->info.shortfall);
}

static void describe_shortfall(struct wall *wall) {
    const struct metronome *metronome = &wall->metronome;
    struct source_info *info = &wall->source.info;
    if (wall->listing_failed)
        snprintf(info->shortfall, sizeof info->shortfall,
                 "New threads were missed for a time: /proc/self/task could not be read");
    else if (metronome->ticks && metronome->periods > 10 + metronome->ticks * 5 / 4)
        snprintf(
            info->shortfall, sizeof info->shortfall,
            "The wall clock could look at the threads only every %llu ms; their times still add up",
            (unsigned long long)(metronome->periods * metronome->period / metronome->ticks / MILLISECOND));
}

/* The time since the last tick goes to where each thread was then. */
static void settle(struct source *source) {
    struct wall *wall = (struct wall *)source;
    struct roster *roster = &wall->roster;
    pthread_mutex_lock(&wall->lock);
    const uint64_t rest = metronome_take_rest(&wall->metronome);
    for (struct watched *watched = roster->slots; watched < roster->slots + roster->slots_used; watched++) {
        if (!watched->subject.tid)
            continue;
        if (watched->seen == SEEN_RUNNING)
            watched->nudge.owed_value += rest;
        else
            hold(wall, watched, (struct span){0, rest});
        count_held(wall, watched);
        write_off(wall, watched);
    }
    describe_shortfall(wall);
    pthread_mutex_unlock(&wall->lock);
}

static bool stop(struct source *source) {
    struct wall *wall = (struct wall *)source;
    struct roster *roster = &wall->roster;
    const bool ticker_ended = watcher_end(wall->ticker);
    if (!gate_replace(&gate, NULL) || !ticker_ended)
        return false;
    for (struct watched *watched = roster->slots; watched < roster->slots + roster->slots_used; watched++)
        if (watched->subject.tid)
            forget(wall, watched);
    idmap_clear(&roster->slot_by_tid);
    pages_release(wall, sizeof *wall);
    return true;
}

static int signal_for(const struct sampling_settings *settings) {
    return settings->wall_signal ? settings->wall_signal : SIGVTALRM;
}

static unsigned events(const struct java *java, const struct sampling_settings *settings) {
    (void)java;
    return settings->with_wall ? 1U << EVENT_WALL : 0;
}

static bool check(const struct java *java, const struct sampling_settings *settings, struct source_info *info,
                  struct error *error) {
    (void)java;
    *info = (struct source_info){.engine = "wall_clock",
                                 .asked_interval = settings->wall_interval,
                                 .interval = metronome_period(settings->wall_interval)};
    return signals_check(signal_for(settings), error) &&
           (access("/proc/self/task", R_OK) == 0 ||
            fail_errno(error, "Cannot list this process's threads in /proc/self/task"));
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
    wall->source = (struct source){*info, tend, settle, stop};
    wall->recorder = recorder;
    wall->signal = signal_for(&recorder->settings);
    wall->metronome = metronome_new(info->interval);
    pthread_mutex_init(&wall->lock, NULL);
    gate_open(&gate, wall);
    wall->ticker = watcher_start((struct watcher_job){.step = step,
                                                      .context = wall,
                                                      .channel = -1,
                                                      .punctual = true,
                                                      .own_descriptors = !hotspot_is_present(&java->vm)},
                                 error);
    if (wall->ticker)
        return &wall->source;
    stop(&wall->source);
    return NULL;
}

const struct source_kind wall_source = {events, check, start};

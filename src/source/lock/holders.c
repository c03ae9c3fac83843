/* The engine that samples what the holder of a lock does while another thread waits for it. Our thread walks
 * the stack of a blocked holder. For a running holder, the time is saved up, and goes to the stack at which a
 * timer finds it still holding the lock. */
#include "base/watcher.h"
#include "jvm/contention.h"
#include "source/lock/holder_wakeup.h"
#include "source/lock/native_hooks.h"
#include "source/lock/waits.h"
#include "source/signals.h"
#include "source/source.h"
#include "source/thread_timer.h"
#include "source/ticker.h"
#include "source/wall/probe.h"

#define PERIOD (10 * MILLISECOND)

enum { MOST_HOLDERS = 32, MOST_WAITS_PER_TICK = 64, TICKS_TO_ANSWER = 100, TICKS_BEFORE_SLEEP = 20 };

struct holder {
    struct wall_thread ids;   /* no tid if the place is free */
    _Atomic uintptr_t waiter; /* a JavaThread that waits for it, or 0 */
    _Atomic uintptr_t owner;  /* otherwise, the address at which its native lock has its id */
    _Atomic uint64_t pending;
    uint64_t last_tick;
    bool has_timer;
    int timer;
};

/* It outlasts the run, since a signal that is under way points into it. */
static struct holders {
    struct source source;
    struct recorder *recorder;
    struct watcher *watcher;
    struct ticker ticker;
    struct span span;
    int signal; /* 0 if there are to be no timers */
    unsigned waits_seen, ticks_without_waits;
    bool is_asleep;
    struct holder all[MOST_HOLDERS];
} running;

static struct gate gate;
struct holder_wakeup holder_wakeup;

static int32_t holder_for(const struct hotspot *vm, uintptr_t waiter, char *name) {
    struct contention contention;
    return thread_waits_in_jvm(vm, waiter) && contention_of_thread(vm, waiter, &contention)
               ? contention_holder(&contention, name).tid
               : 0;
}

static bool holders_on_signal(int signal, const siginfo_t *info, const ucontext_t *context) {
    (void)signal;
    struct holder *holder = info->si_code == SI_TIMER ? info->si_value.sival_ptr : NULL;
    if (holder < running.all || holder >= running.all + MOST_HOLDERS)
        return false;
    const struct holders *holders = gate_enter(&gate);
    struct capture capture;
    char name[THREAD_NAME_BYTES];
    if (holders && holder->pending && context &&
        (holder->waiter ? holder_for(holders->recorder->vm, holder->waiter, name)
                        : native_holder_at(holder->owner)) == gettid() &&
        capture_interrupted(&capture, holders->recorder, EVENT_HOLDER,
                            (struct interruption){info, context, 0}, 0)) {
        const uint64_t pending = atomic_exchange(&holder->pending, 0);
        capture.key.state = STATE_RUNNING;
        if (pending)
            capture_count_as(&capture, NULL, 0,
                             (struct timed_amount){clock_now() - pending, 0, pending, .is_duration = true});
        capture_end(&capture);
    }
    if (holders)
        gate_leave(&gate);
    return true;
}

static void forget(struct holders *holders, struct holder *holder) {
    const uint64_t pending = atomic_exchange(&holder->pending, 0);
    struct capture capture;
    if (pending && capture_thread(&capture, holders->recorder, EVENT_HOLDER, holder->ids.java_thread,
                                  holder->ids.tid, 0)) {
        capture.key.state = STATE_RUNNING;
        capture_count_as(&capture, &(raw_frame){raw_marker(MARKER_NOT_SAMPLED)}, 1,
                         (struct timed_amount){clock_now() - pending, 0, pending, .is_duration = true});
        capture_end(&capture);
    }
    if (holder->has_timer)
        thread_timer_delete(holder->timer);
    *holder = (struct holder){0};
}

static void note_holder(struct holders *holders, int32_t tid, uintptr_t waiter, uintptr_t owner) {
    struct holder *holder = holders->all;
    for (struct holder *other = holders->all; other < holders->all + MOST_HOLDERS && holder->ids.tid != tid;
         other++)
        holder = other->ids.tid == tid || other->last_tick < holder->last_tick ? other : holder;
    if (holder->last_tick == holders->ticker.ticks || watcher_has_thread(tid))
        return;
    if (holder->ids.tid != tid) {
        forget(holders, holder);
        holder->ids = (struct wall_thread){tid, .java_thread = threads_find(holders->recorder->vm, tid)};
    }
    holder->waiter = waiter;
    holder->owner = owner;
    holder->last_tick = holders->ticker.ticks;
}

static void note_java_wait(struct lock_wait *wait, void *context) {
    struct holders *holders = context;
    char name[THREAD_NAME_BYTES];
    const int32_t tid = holders->waits_seen++ < MOST_WAITS_PER_TICK
                            ? holder_for(holders->recorder->vm, wait->thread, name)
                            : 0;
    if (tid)
        note_holder(holders, tid, wait->thread, 0);
}

static void note_native_wait(struct native_wait *wait, void *context) {
    struct holders *holders = context;
    const uintptr_t owner = wait->owner;
    const int32_t tid = holders->waits_seen++ < MOST_WAITS_PER_TICK ? native_holder_at(owner) : 0;
    if (tid)
        note_holder(holders, tid, 0, owner);
}

static void sample_holder(struct holders *holders, struct holder *holder) {
    const uint64_t time = holders->span.value;
    sample_handle sample = 0;
    if (probe(holders->recorder, EVENT_HOLDER, &holder->ids, 0, &sample) == SEEN_RUNNING)
        holder->pending += time;
    else if (sample)
        recorder_repeat(holders->recorder, sample,
                        (struct timed_amount){ticker_counted_until(&holders->ticker) - time, 0, time,
                                              .is_duration = true});
}

static void request_stack(const struct holders *holders, struct holder *holder) {
    const int32_t tid = holder->ids.tid;
    holder->has_timer = holder->has_timer ||
                        (holders->signal && thread_timer_create(tid, thread_cpu_clock(tid), holders->signal,
                                                                (uintptr_t)holder, &holder->timer));
    if (holder->has_timer)
        thread_timer_arm(holder->timer, 1, 0);
}

/* The hooks cannot name the holders, since reading a thread's name needs a descriptor. */
static void name_native_holders(const struct holders *holders) {
    char name[THREAD_NAME_BYTES];
    const struct hotspot *vm = holders->recorder->vm;
    for (size_t i = 0; i < UNNAMED_HOLDERS; i++) {
        const int32_t tid = unnamed_holders[i] ? atomic_exchange(&unnamed_holders[i], 0) : 0;
        if (!tid || !clock_read(thread_cpu_clock(tid)))
            continue;
        const struct identity identity = identify_thread(vm, threads_find(vm, tid), tid, name);
        recorder_note_thread(holders->recorder,
                             identity.is_virtual ? &(struct identity){.tid = tid} : &identity);
    }
}

/* False if there was no wait. */
static bool sample_all(struct holders *holders) {
    holders->waits_seen = 0;
    waits_each(note_java_wait, holders);
    const bool has_java_waits = holders->waits_seen;
    holders->waits_seen = 0;
    native_waits_each(note_native_wait, holders);
    for (struct holder *holder = holders->all; holder < holders->all + MOST_HOLDERS; holder++) {
        const bool holds = holder->ids.tid && holder->last_tick == holders->ticker.ticks;
        if (holds)
            sample_holder(holders, holder);
        if (holder->ids.tid && (holder->last_tick + TICKS_TO_ANSWER < holders->ticker.ticks ||
                                holder->pending > TICKS_TO_ANSWER * PERIOD))
            forget(holders, holder);
        if (holds && holder->pending)
            request_stack(holders, holder);
    }
    return has_java_waits || holders->waits_seen;
}

/* The ticks that fell due during a sleep would have found no wait. The wakeup is asked for before the last
 * look, so that no wait can begin unnoticed. */
static uint64_t step(struct watcher *watcher, void *context, bool readable) {
    (void)watcher, (void)readable;
    struct holders *holders = context;
    const uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    holders->span = ticker_tick(&holders->ticker);
    if (holders->is_asleep || !holders->span.count) {
        holders->is_asleep = false;
        return ticker_next(&holders->ticker, 0);
    }
    const bool may_sleep = holders->ticks_without_waits >= TICKS_BEFORE_SLEEP;
    holder_wakeup.is_wanted = may_sleep;
    const bool has_waits = sample_all(holders);
    name_native_holders(holders);
    holders->is_asleep = may_sleep && !has_waits;
    holders->ticks_without_waits = has_waits || may_sleep ? 0 : holders->ticks_without_waits + 1;
    if (!holders->is_asleep)
        return ticker_next(&holders->ticker, 10 * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before));
    for (struct holder *holder = holders->all; holder < holders->all + MOST_HOLDERS; holder++)
        forget(holders, holder);
    return UINT64_MAX / 2;
}

static void finish(void *context) {
    struct holders *holders = context;
    for (struct holder *holder = holders->all; holder < holders->all + MOST_HOLDERS; holder++)
        forget(holders, holder);
    name_native_holders(holders);
}

static bool stop(struct source *source) {
    const bool has_ended = watcher_end(((struct holders *)source)->watcher);
    return gate_replace(&gate, NULL) && has_ended;
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    return sampling_times_locks(settings) ? sampled_events(java, settings) : 0;
}

/* gVisor's timers fire when the thread may have blocked since. */
static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    (void)info;
    const int signal = recorder->settings.wall_signal ? recorder->settings.wall_signal : SIGVTALRM;
    running = (struct holders){
        {.stop = stop},
        recorder,
        .ticker = ticker_new(PERIOD),
        .signal =
            !proc_is_gvisor() && signals_listen(signal, holders_on_signal, &(struct error){0}) ? signal : 0};
    holder_wakeup.is_wanted = false;
    sem_init(&holder_wakeup.semaphore, 0, 0);
    gate_open(&gate, &running);
    running.watcher = watcher_start(
        (struct watcher_job){step, finish, &running, .channel = -1, .wakeup = &holder_wakeup.semaphore,
                             .own_descriptors = !hotspot_is_present(&java->vm), .punctual = true},
        error);
    if (running.watcher)
        return &running.source;
    gate_replace(&gate, NULL);
    return NULL;
}

const struct source_kind holder_source = {events, NULL, start};

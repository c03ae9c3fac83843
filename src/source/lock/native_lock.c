/* The engine for nativelock. The hooks count the waits that end, and this counts those that go on. */
#include "base/proc.h"
#include "base/watcher.h"
#include "native/import_hooks.h"
#include "source/caller.h"
#include "source/copy_entry.h"
#include "source/lock/native_hooks.h"
#include "source/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* A wait that began before the run. We will not see it end. */
struct earlier_native_wait {
    int32_t tid;
    uintptr_t sp;
    uint64_t cpu_time, counted_until;
    sample_handle sample;
};

struct native_locks {
    struct source source;
    struct recorder *recorder;
    uint64_t shortest_part;
    ARRAY(struct earlier_native_wait) earlier;
};

/* The leaf takes the place of the C library's function, of what that has called, and of an earlier run's
 * hook. */
static bool cut_at_lock_function(struct capture *capture) {
    enum { MOST_FRAMES_WITHIN = 4 };
    struct trace *trace = &capture->trace;
    for (uint32_t at = 0; at < trace->depth && at < MOST_FRAMES_WITHIN; at++) {
        const raw_frame frame = trace->frames[at];
        const enum marker leaf =
            raw_tag(frame) == RAW_NATIVE
                ? native_hook_at(capture->recording->modules->items[raw_id(frame)].low + raw_low(frame))
                : MARKER_UNKNOWN;
        if (leaf == MARKER_UNKNOWN)
            continue;
        at = capture_skip_module(capture, at + 1, (uintptr_t)own_code_begin) - 1;
        memmove(trace->frames, trace->frames + at, (trace->depth -= at) * sizeof frame);
        trace->frames[0] = raw_marker(leaf);
        return true;
    }
    return false;
}

static void look_for_earlier_wait(struct native_locks *locks, int32_t tid) {
    const uint64_t cpu_time = clock_read(thread_cpu_clock(tid));
    const struct kernel_view view = proc_view_thread(PROC_SELF, tid);
    struct capture capture;
    if (view.status != VIEW_BLOCKED || view.call != SYS_futex || watcher_has_thread(tid) ||
        !capture_thread(&capture, locks->recorder, EVENT_NATIVELOCK, 0, tid, 0))
        return;
    struct registers registers, again;
    registers_from_frame(&registers, view.pc, view.sp, 0);
    registers.interrupted = true;
    again = registers;
    capture.trace.capacity = 8; /* nearly all wait for a condition, and their JavaThreads take long to find */
    walk_stack(&capture.recording->walker, 0, &registers, &capture.trace);
    const bool waits = cut_at_lock_function(&capture);
    capture_end(&capture);
    const uintptr_t thread = waits ? threads_find(locks->recorder->vm, tid) : 0;
    if (!waits || !capture_thread(&capture, locks->recorder, EVENT_NATIVELOCK, thread, tid, 1))
        return;
    walk_stack(&capture.recording->walker, thread, &again, &capture.trace);
    if (cut_at_lock_function(&capture)) {
        capture_keep_trace(&capture);
        if (!ARRAY_PUSH(&locks->earlier,
                        (struct earlier_native_wait){tid, view.sp, cpu_time, clock_now(),
                                                     capture_count(&capture, NULL, 0, 0, 0)}))
            store_lose(capture.recording->store, EVENT_NATIVELOCK, 1);
    }
    capture_end(&capture);
}

static void find_earlier_waits(struct native_locks *locks) {
    pid_list threads = {0};
    if (proc_count_own_threads() > 1 + watcher_thread_count())
        proc_list_own_threads(&threads);
    for (uint32_t i = 0; i < threads.count; i++)
        look_for_earlier_wait(locks, threads.items[i]);
    ARRAY_FREE(&threads);
}

static void clear_if_waiting(struct native_wait *wait, void *tid) {
    if (wait->tid == *(int32_t *)tid)
        *(int32_t *)tid = 0;
}

static bool hooks_count_a_wait_of(int32_t tid) {
    native_waits_each(clear_if_waiting, &tid);
    return !tid;
}

/* A signal handler may have run meanwhile. A later wait can block at the same place, if this one is in an
 * earlier run's hook. */
static bool goes_on(struct earlier_native_wait *wait) {
    const uint64_t cpu_time = clock_read(thread_cpu_clock(wait->tid));
    if (cpu_time == wait->cpu_time)
        return true;
    const struct kernel_view view = proc_view_thread(PROC_SELF, wait->tid);
    wait->cpu_time = cpu_time;
    return view.status == VIEW_BLOCKED && view.call == SYS_futex && view.sp == wait->sp &&
           !hooks_count_a_wait_of(wait->tid);
}

static void follow_earlier_waits(struct native_locks *locks) {
    const uint64_t now = clock_now();
    for (uint32_t i = locks->earlier.count; i-- > 0;) {
        struct earlier_native_wait *wait = &locks->earlier.items[i];
        if (goes_on(wait) && native_wait_count(locks->recorder, wait->sample, wait->counted_until, now))
            wait->counted_until = now;
        else
            *wait = locks->earlier.items[--locks->earlier.count];
    }
}

/* Whoever advances `counted_until` must count the time up to it. A thread that was cancelled has not freed
 * its slot. */
static void count_so_far(struct native_wait *wait, void *context) {
    const struct native_locks *locks = context;
    uint64_t from = wait->counted_until;
    const sample_handle sample = wait->sample;
    const int32_t tid = wait->tid;
    const uint64_t now = clock_now();
    if (from && now > from + locks->shortest_part &&
        atomic_compare_exchange_strong(&wait->counted_until, &from, now)) {
        wait->has_parts = true;
        if (tid && clock_read(thread_cpu_clock(tid)) == 0 &&
            atomic_compare_exchange_strong(&wait->counted_until, &(uint64_t){now}, 0))
            native_wait_release(wait);
        else
            native_wait_count(locks->recorder, sample, from, now);
    }
}

static void count_waits(struct source *source, uint64_t shortest_part) {
    struct native_locks *locks = (struct native_locks *)source;
    locks->shortest_part = shortest_part;
    follow_earlier_waits(locks);
    native_waits_each(count_so_far, locks);
}

/* Counts long waits in parts, so that they are not lost if the process dies. */
static void maintain(struct source *source) {
    import_hooks_refresh();
    count_waits(source, SECOND / 2);
}

static void flush(struct source *source) {
    count_waits(source, 0);
}

static void copy_wait(struct native_wait *wait, void *copier) {
    sample_handle sample = wait->sample;
    atomic_compare_exchange_strong(&wait->sample, &sample, copy_sample(copier, sample));
}

static void carry_over(struct source *source, const struct recording *past) {
    struct native_locks *locks = (struct native_locks *)source;
    struct entry_copier copier = {past, .to = recorder_recording(locks->recorder)};
    native_waits_each(copy_wait, &copier);
    for (uint32_t i = 0; i < locks->earlier.count; i++)
        locks->earlier.items[i].sample = copy_sample(&copier, locks->earlier.items[i].sample);
    idmap_clear(&copier.copies);
}

/* A later run will treat it as a wait that began before that run. */
static void disown(struct native_wait *wait, void *unused) {
    (void)unused;
    wait->counted_until = 0;
}

static bool stop(struct source *source) {
    struct native_locks *locks = (struct native_locks *)source;
    import_hooks_remove(HOOKS_FOR_LOCKS);
    if (!gate_replace(&native_lock_gate, NULL))
        return false;
    native_waits_each(disown, NULL);
    ARRAY_FREE(&locks->earlier);
    free(locks);
    return true;
}

static void after_fork(void) {
    native_lock_gate.state = NULL;
    native_waits_forget();
    import_hooks_after_fork();
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    (void)java;
    return settings->events[EVENT_NATIVELOCK].is_wanted ? EVENT_BIT(EVENT_NATIVELOCK) : 0;
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    (void)java, (void)info;
    static bool watches_forks;
    watches_forks = watches_forks || pthread_atfork(NULL, NULL, after_fork) == 0;
    struct native_locks *locks = watches_forks ? malloc(sizeof *locks) : NULL;
    if (!locks) {
        fail_memory(error);
        return NULL;
    }
    const uint64_t interval = recorder->settings.events[EVENT_NATIVELOCK].interval;
    *locks = (struct native_locks){{{"pthread_hooks", .asked_interval = interval, .interval = interval},
                                    maintain,
                                    flush,
                                    stop,
                                    .carry_over = carry_over},
                                   .recorder = recorder};
    native_hooks_install();
    find_earlier_waits(locks);
    gate_open(&native_lock_gate, recorder);
    return &locks->source;
}

const struct source_kind native_lock_source = {events, NULL, start};

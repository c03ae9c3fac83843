/* Times the waits of platform threads and carriers for monitors and for the locks of java.util.concurrent.
 * Every such wait ends in the JVM's call to pthread_cond_wait, so that import is redirected, and JVMTI is not
 * needed. */
#include "base/clock.h"
#include "jvm/contention.h"
#include "native/imports.h"
#include "sigsafe/random.h"
#include "source/lock/waits.h"
#include "source/source.h"

#include <errno.h>
#include <stdlib.h>

/* A wait that began before the run. We will not see it end, but its thread's CPU time stands still until
 * then. */
struct earlier_wait {
    struct lock_wait wait;
    uint64_t cpu_time;
};

struct locks {
    struct source source;
    struct recorder *recorder;
    uint64_t started;
    ARRAY(struct earlier_wait) earlier;
};

static struct gate gate;

static sample_handle note_holder(struct recorder *recorder, struct contention *contention) {
    char name[THREAD_NAME_BYTES];
    const struct identity holder = contention_holder(contention, name);
    return recorder_note_thread(recorder, &holder);
}

/* The holder is read before the wait, since it is gone afterwards. */
static bool describe_wait(const struct locks *locks, uintptr_t thread, struct lock_wait *wait) {
    const struct hotspot *vm = locks->recorder->vm;
    struct contention contention;
    if (!contention_of_thread(vm, thread, &contention))
        return false;
    *wait = (struct lock_wait){.thread = thread,
                               .klass = contention.klass,
                               .tid = hotspot_thread_id(vm, thread),
                               .counted_until = clock_now()};
    wait->holder = note_holder(locks->recorder, &contention);
    return true;
}

/* A short wait is sampled, and then weighs a whole interval. The later parts of a long one all count. */
static uint64_t take_time(const struct locks *locks, struct lock_wait *wait) {
    const uint64_t from = wait->counted_until > locks->started ? wait->counted_until : locks->started;
    wait->counted_until = clock_now();
    return random_thin(wait->counted_until - from, wait->sample ? 0 : locks->source.info.interval);
}

static void count_wait(struct capture *capture, struct lock_wait *wait, uint64_t time) {
    capture_set_holder(capture, wait->holder);
    capture->began = wait->counted_until - time;
    capture->is_duration = wait->sample || time > capture->recorder->settings.events[EVENT_LOCK].interval;
    wait->sample =
        capture_count(capture, &(raw_frame){capture_klass(capture, wait->klass, false)}, 1, 1, time);
}

static void record(const struct locks *locks, struct lock_wait *wait, int32_t tid) {
    const uint64_t time = take_time(locks, wait);
    struct capture capture;
    if (!time || !capture_java(&capture, locks->recorder, EVENT_LOCK, wait->thread, tid))
        return;
    count_wait(&capture, wait, time);
    capture_end(&capture);
}

/* On the waiting thread */

__attribute__((noinline)) static bool begin_wait(struct lock_wait *wait) {
    const struct locks *locks = gate_enter(&gate);
    if (!locks)
        return false;
    const bool contended = describe_wait(locks, hotspot_current_thread(locks->recorder->vm), wait);
    gate_leave(&gate);
    if (contended)
        waits_add(wait);
    return contended;
}

static void end_wait(struct lock_wait *wait) {
    waits_remove(wait);
    const struct locks *locks = gate_enter(&gate);
    if (!locks)
        return;
    record(locks, wait, 0);
    gate_leave(&gate);
}

/* True if it has waited. Other waits are left to the caller's tail call, so that we are not in their stacks.
 */
__attribute__((noinline)) static bool wait_for_lock(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                                    const struct timespec *limit_or_null, int *result) {
    struct lock_wait wait;
    const int saved_errno = errno;
    const bool contended = begin_wait(&wait);
    if (contended) {
        *result = limit_or_null ? pthread_cond_timedwait(condition, mutex, limit_or_null)
                                : pthread_cond_wait(condition, mutex);
        end_wait(&wait);
    }
    errno = saved_errno;
    return contended;
}

static int on_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    {
        int result;
        if (wait_for_lock(condition, mutex, NULL, &result))
            return result;
    }
    return pthread_cond_wait(condition, mutex);
}

static int on_timed_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *limit) {
    {
        int result;
        if (wait_for_lock(condition, mutex, limit, &result))
            return result;
    }
    return pthread_cond_timedwait(condition, mutex, limit);
}

static bool redirect(const struct hotspot *vm, bool to_us) {
    const uintptr_t libjvm = vm->address_in_libjvm;
    const bool done = imports_toggle_within(libjvm, "pthread_cond_wait", (uintptr_t)pthread_cond_wait,
                                            (uintptr_t)on_wait, to_us);
    return imports_toggle_within(libjvm, "pthread_cond_timedwait", (uintptr_t)pthread_cond_timedwait,
                                 (uintptr_t)on_timed_wait, to_us) &&
           done;
}

/* On sonde's side: starting, upkeep and flushing */

static void find_earlier_waits(struct locks *locks) {
    struct thread_cursor cursor = threads_begin(locks->recorder->vm);
    for (uintptr_t thread; (thread = threads_next(&cursor)) != 0;) {
        struct earlier_wait found;
        if (!describe_wait(locks, thread, &found.wait))
            continue;
        found.cpu_time = clock_read(thread_cpu_clock(found.wait.tid));
        if (found.cpu_time && !waits_include(found.wait.tid) && !ARRAY_PUSH(&locks->earlier, found))
            recorder_lose(locks->recorder, EVENT_LOCK, 1);
    }
}

static bool goes_on(const struct earlier_wait *earlier) {
    return clock_read(thread_cpu_clock(earlier->wait.tid)) == earlier->cpu_time;
}

/* The stack counts only if the thread stayed put during the walk. */
static bool follow_earlier_wait(const struct locks *locks, struct earlier_wait *earlier) {
    struct capture capture;
    if (!goes_on(earlier) ||
        !capture_java(&capture, locks->recorder, EVENT_LOCK, earlier->wait.thread, earlier->wait.tid))
        return false;
    const uint64_t time = goes_on(earlier) ? take_time(locks, &earlier->wait) : 0;
    if (time)
        count_wait(&capture, &earlier->wait, time);
    capture_end(&capture);
    return true;
}

static void follow_earlier_waits(struct locks *locks) {
    for (uint32_t i = locks->earlier.count; i-- > 0;)
        if (!follow_earlier_wait(locks, &locks->earlier.items[i]))
            locks->earlier.items[i] = locks->earlier.items[--locks->earlier.count];
}

static void record_so_far(struct lock_wait *wait, void *context) {
    const struct locks *locks = context;
    struct lock_wait present;
    if (describe_wait(locks, wait->thread, &present) && present.holder)
        wait->holder = present.holder;
    record(locks, wait, wait->tid);
}

/* Counts a long wait in parts, so that it is not lost if the process dies. The stack is walked only for the
 * first part. */
static void record_if_long(struct lock_wait *wait, void *context) {
    const struct locks *locks = context;
    if (clock_now() - wait->counted_until <= SECOND / 2)
        return;
    if (!handle_is_of(wait->sample, recorder_serial(locks->recorder))) {
        record_so_far(wait, context);
        return;
    }
    const uint64_t time = take_time(locks, wait);
    recorder_repeat(
        locks->recorder, wait->sample,
        (struct timed_amount){.time = wait->counted_until - time, time != 0, time, .is_duration = true});
}

static void maintain(struct source *source) {
    follow_earlier_waits((struct locks *)source);
    waits_each(record_if_long, source);
}

/* Waits that are under way count too, or a deadlock would never be seen. */
static void flush(struct source *source) {
    follow_earlier_waits((struct locks *)source);
    waits_each(record_so_far, source);
}

static bool stop(struct source *source) {
    struct locks *locks = (struct locks *)source;
    redirect(locks->recorder->vm, false);
    if (!gate_replace(&gate, NULL))
        return false;
    free(locks->earlier.items);
    free(locks);
    return true;
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    (void)java;
    return settings->events[EVENT_LOCK].is_wanted ? EVENT_BIT(EVENT_LOCK) : 0;
}

static bool check(const struct java *java, const struct sampling_settings *settings, struct source_info *info,
                  struct error *error) {
    (void)java, (void)error;
    *info = (struct source_info){.engine = "timed_waits",
                                 .asked_interval = settings->events[EVENT_LOCK].interval,
                                 .interval = settings->events[EVENT_LOCK].interval};
    return true;
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    struct locks *locks = malloc(sizeof *locks);
    if (!locks) {
        fail_memory(error);
        return NULL;
    }
    *locks = (struct locks){
        .source = {*info, maintain, flush, .stop = stop}, .recorder = recorder, .started = clock_now()};
    gate_open(&gate, locks);
    if (redirect(&java->vm, true)) {
        find_earlier_waits(locks);
        return &locks->source;
    }
    fail(error, "Cannot time this JVM's waits: another tool has redirected its calls to pthread_cond_wait");
    stop(&locks->source);
    return NULL;
}

const struct source_kind lock_source = {events, check, start};

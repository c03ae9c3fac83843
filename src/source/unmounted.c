/* Samples, by the clock, the virtual threads that are not on a carrier: all of them for the wall clock, and
 * those that wait for a lock for that event. Past a budget, each tick takes a weighted part of them. */
#include "base/clock.h"
#include "base/watcher.h"
#include "jvm/contention.h"
#include "jvm/continuation.h"
#include "jvm/virtual_threads.h"
#include "source/read_labels.h"
#include "source/source.h"
#include "source/thread_states.h"
#include "source/ticker.h"
#include "source/trace/call_labels.h"

#include <stdio.h>
#include <stdlib.h>

#define LOCK_PERIOD (10 * MILLISECOND)
/* A bin holds less than one thread on average, and a thread takes a few microseconds, so this costs a few
 * percent of a core. */
#define TIME_PER_BIN (100 * MICROSECOND)
/* A program that has made no virtual thread for this long is looked at less often until it does. */
#define TIME_BEFORE_SLEEP (3 * SECOND)
#define SLEEP (200 * MILLISECOND)
enum { MIN_BINS = 32, MAX_BINS = 1 << 14, FIRST_RELEASE = 21, TRIES = 3 };

struct sampler {
    struct source source;
    const struct java *java;
    struct recorder *recorder;
    unsigned event;
    struct watcher *watcher;
    struct error failure;
    _Atomic bool failed, untracked;

    /* The watcher's own. It joins the JVM only once there are virtual threads. */
    struct ticker ticker;
    struct span span;
    struct jni_scope scope;
    struct virtual_threads *threads;
    bool is_asleep;
};

static uint32_t labels_of(const struct sampler *sampler, const struct unmounted *found, struct store *store) {
    if (!any_virtual_has_labels() && !any_virtual_has_calls())
        return 0;
    const uint64_t id = java_thread_id(sampler->scope.jni, found->thread);
    return add_virtual_call_labels(store, read_virtual_labels(store, id), id,
                                   sampler->recorder->settings.with_ids);
}

/* A collection may move the chunks meanwhile, or the thread may be mounted, thaw them and change its labels.
 */
static bool walk_unmoved(const struct sampler *sampler, const struct unmounted *found,
                         struct capture *capture) {
    const struct hotspot *vm = &sampler->java->vm;
    JNIEnv *jni = sampler->scope.jni;
    for (unsigned tries = 0; tries < TRIES; tries++) {
        capture->key.labels = labels_of(sampler, found, capture->recording->store);
        const uint32_t collections = heap_collections(vm);
        const uintptr_t object = object_at(found->top_chunk);
        struct chunk before, after;
        capture->trace.depth = capture->trace.overrun = 0;
        const bool opened = chunk_open(vm, object, &before);
        walk_frozen(&capture->recording->walker, object, &capture->trace);
        const bool unchanged = opened && chunk_open(vm, object, &after) &&
                               before.frame.sp == after.frame.sp && before.parent == after.parent;
        const bool is_sure = unchanged && heap_is_sure(&(struct reading){vm, collections, false});
        /* Waits for a collection. ZGC moves objects within a cycle too, and updates our references only in a
         * JNI call such as this one. */
        (*jni)->IsSameObject(jni, found->thread, NULL);
        if (is_sure && object_at(found->top_chunk) == object &&
            capture->key.labels == labels_of(sampler, found, capture->recording->store))
            return true;
    }
    return false;
}

static void count(const struct sampler *sampler, const struct unmounted *found, struct capture *capture,
                  const raw_frame *leaf_or_null) {
    const uint64_t samples = found->weight * sampler->span.count;
    if (!walk_unmoved(sampler, found, capture)) {
        store_lose(capture->recording->store, sampler->event, samples);
    } else if (capture->trace.depth) {
        if (sampler->event == EVENT_WALL)
            capture->key.state =
                (uint16_t)(found->activity == UNMOUNTED_READY ? STATE_RUNNING
                           : found->activity == UNMOUNTED_ON_MONITOR
                               ? STATE_MONITOR
                               : state_from_frames(capture->recording->store, &capture->trace));
        capture_keep_trace(capture);
        capture_count(capture, leaf_or_null, leaf_or_null != NULL, samples,
                      found->weight * sampler->span.value);
    }
    capture_end(capture);
}

static bool begin_capture(const struct sampler *sampler, const struct unmounted *found,
                          struct capture *capture, char *name) {
    const struct sampling_settings *settings = &sampler->recorder->settings;
    struct identity identity = {0};
    if (settings->by_thread || settings->filter.active)
        identity = java_identify(sampler->scope.jni, found->thread, name);
    identity.is_virtual = true;
    return capture_unmounted(capture, sampler->recorder, sampler->event, &identity,
                             found->weight * sampler->span.count);
}

static void sample_for_wall(const struct unmounted *found, void *sampler) {
    char name[THREAD_NAME_BYTES];
    struct capture capture;
    if (begin_capture(sampler, found, &capture, name))
        count(sampler, found, &capture, NULL);
}

/* A thread that has been woken is still in its wait, as a platform thread is until it gets a processor. */
static void sample_for_locks(const struct unmounted *found, void *context) {
    const struct sampler *sampler = context;
    char name[THREAD_NAME_BYTES];
    struct contention contention;
    struct capture capture;
    virtual_threads_touch_blocker(sampler->threads, found->thread);
    if (!contention_of_unmounted(&sampler->java->vm, object_at(found->thread),
                                 found->activity == UNMOUNTED_ON_MONITOR, &contention))
        return;
    const struct identity holder = contention_holder(&contention, name);
    const sample_handle noted = recorder_note_thread(sampler->recorder, &holder);
    if (!begin_capture(sampler, found, &capture, name))
        return;
    capture_set_holder(&capture, noted);
    count(sampler, found, &capture, &(raw_frame){capture_klass(&capture, contention.klass, false)});
}

static bool is_ready(struct sampler *sampler) {
    if (!sampler->scope.jni && threads_include_virtual(&sampler->java->vm))
        sampler->scope = java_enter(sampler->java);
    if (sampler->scope.jni && !sampler->threads && !sampler->failed)
        sampler->failed =
            !(sampler->threads = virtual_threads_new(sampler->java, sampler->scope.jni, &sampler->failure));
    return sampler->threads && !sampler->java->gone;
}

static void sample_all(struct sampler *sampler) {
    const uint64_t bins = sampler->ticker.period / TIME_PER_BIN;
    virtual_threads_sample(sampler->threads,
                           bins < MIN_BINS   ? MIN_BINS
                           : bins > MAX_BINS ? MAX_BINS
                                             : (uint32_t)bins,
                           sampler->ticker.ticks,
                           sampler->event == EVENT_WALL ? sample_for_wall : sample_for_locks, sampler);
    sampler->untracked = !virtual_threads_all_tracked(sampler->threads);
}

static uint64_t step(struct watcher *watcher, void *context, bool readable) {
    (void)watcher, (void)readable;
    struct sampler *sampler = context;
    const uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    sampler->span = ticker_tick(&sampler->ticker);
    const bool has_slept = sampler->is_asleep;
    if (sampler->span.count && is_ready(sampler) && !has_slept)
        sample_all(sampler);
    sampler->is_asleep = !sampler->scope.jni && clock_now() - sampler->ticker.start > TIME_BEFORE_SLEEP;
    if (sampler->is_asleep)
        return clock_now() + (sampler->ticker.period > SLEEP ? sampler->ticker.period : SLEEP);
    return ticker_next(&sampler->ticker, clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
}

/* After a costly tick, many periods may have passed without another. */
static void finish(void *context) {
    struct sampler *sampler = context;
    sampler->span = ticker_tick(&sampler->ticker);
    if (sampler->span.count && sampler->threads && !sampler->java->gone)
        sample_all(sampler);
    virtual_threads_free(sampler->threads);
    java_leave(sampler->java, sampler->scope);
}

static void maintain(struct source *source) {
    const struct sampler *sampler = (struct sampler *)source;
    if (sampler->failed || sampler->untracked)
        snprintf(source->info.shortfall, sizeof source->info.shortfall,
                 "Waiting virtual threads are missing: %.200s",
                 sampler->failed ? sampler->failure.text
                                 : "with -Djdk.trackAllThreads=false, the JDK lists only those of executors");
}

static bool stop(struct source *source) {
    const bool ended = watcher_end(((struct sampler *)source)->watcher);
    if (ended)
        free(source);
    return ended;
}

static struct source *start(const struct java *java, struct recorder *recorder, unsigned event,
                            uint64_t period, struct error *error) {
    struct sampler *sampler = malloc(sizeof *sampler);
    if (!sampler) {
        fail_memory(error);
        return NULL;
    }
    *sampler = (struct sampler){.source = {.maintain = maintain, .stop = stop},
                                .java = java,
                                .recorder = recorder,
                                .event = event,
                                .ticker = ticker_new(period)};
    sampler->watcher = watcher_start(
        (struct watcher_job){.step = step, .finish = finish, .context = sampler, .channel = -1}, error);
    if (sampler->watcher)
        return &sampler->source;
    free(sampler);
    return NULL;
}

static struct source *start_for_wall(const struct java *java, struct recorder *recorder,
                                     const struct source_info *info, struct error *error) {
    (void)info;
    return start(java, recorder, EVENT_WALL, ticker_period(recorder->settings.events[EVENT_WALL].interval),
                 error);
}

static struct source *start_for_locks(const struct java *java, struct recorder *recorder,
                                      const struct source_info *info, struct error *error) {
    (void)info;
    const uint64_t asked = recorder->settings.events[EVENT_LOCK].interval;
    return start(java, recorder, EVENT_LOCK, asked > LOCK_PERIOD ? asked : LOCK_PERIOD, error);
}

static event_set wall_events(const struct java *java, const struct sampling_settings *settings) {
    return settings->events[EVENT_WALL].is_wanted && java->vm.layout.release >= FIRST_RELEASE
               ? EVENT_BIT(EVENT_WALL)
               : 0;
}

static event_set lock_events(const struct java *java, const struct sampling_settings *settings) {
    return settings->events[EVENT_LOCK].is_wanted && java->vm.layout.release >= FIRST_RELEASE
               ? EVENT_BIT(EVENT_LOCK)
               : 0;
}

const struct source_kind unmounted_wall_source = {wall_events, NULL, start_for_wall},
                         unmounted_lock_source = {lock_events, NULL, start_for_locks};

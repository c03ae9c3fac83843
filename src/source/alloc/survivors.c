#include "source/alloc/survivors.h"

#include "base/clock.h"
#include "sigsafe/random.h"
#include "source/copy_entry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Each weak reference adds to every collection. */
enum { MAX_FOLLOWED = 1 << 14 };

struct followed {
    jweak object;
    sample_handle sample;
    uint64_t time, count, value;
    uint32_t collections; /* that had begun when it was made */
};

struct survivors {
    struct recorder *recorder;
    pthread_mutex_t lock;
    _Atomic uint64_t one_in;
    uint32_t first_collections;
    uint32_t examined_before; /* objects made before this many collections have been through one */
    uint32_t count;
    struct followed items[MAX_FOLLOWED];
};

struct survivors *survivors_new(struct recorder *recorder) {
    struct survivors *survivors = pages_reserve(sizeof *survivors);
    if (survivors) {
        survivors->recorder = recorder;
        survivors->one_in = 1;
        survivors->first_collections = heap_collections(recorder->vm);
        pthread_mutex_init(&survivors->lock, NULL);
    }
    return survivors;
}

void survivors_free(struct survivors *survivors_or_null, JNIEnv *jni) {
    for (uint32_t i = 0; survivors_or_null && jni && i < survivors_or_null->count; i++)
        (*jni)->DeleteWeakGlobalRef(jni, survivors_or_null->items[i].object);
    pages_release(survivors_or_null, sizeof *survivors_or_null);
}

/* The holder calls the JVM, where a debugger may suspend it. */
static bool take_lock(struct survivors *survivors) {
    const struct timespec limit = to_timespec(clock_read(CLOCK_REALTIME) + SECOND);
    return pthread_mutex_timedlock(&survivors->lock, &limit) == 0;
}

static void drop(struct survivors *survivors, JNIEnv *jni, struct followed *item) {
    (*jni)->DeleteWeakGlobalRef(jni, item->object);
    *item = survivors->items[--survivors->count];
}

/* A dead object shows that a collection has examined the objects of its age. A concurrent collector gives no
 * other sign of that. */
static void drop_collected(struct survivors *survivors, JNIEnv *jni) {
    const struct hotspot *vm = survivors->recorder->vm;
    if (!vm->heap.collects_concurrently)
        survivors->examined_before = heap_collections(vm);
    for (uint32_t i = survivors->count; i-- > 0;) {
        struct followed *item = &survivors->items[i];
        const bool dead = (*jni)->IsSameObject(jni, item->object, NULL);
        if (dead && item->collections >= survivors->examined_before)
            survivors->examined_before = item->collections + 1;
        if (dead || !handle_is_of(item->sample, recorder_serial(survivors->recorder)))
            drop(survivors, jni, item);
    }
    if (survivors->count < MAX_FOLLOWED / 8 && survivors->one_in > 1)
        survivors->one_in = survivors->one_in / 2;
}

static void drop_half(struct survivors *survivors, JNIEnv *jni) {
    for (uint32_t i = survivors->count; i-- > 0;) {
        struct followed *item = &survivors->items[i];
        if (random_below(2)) {
            drop(survivors, jni, item);
            continue;
        }
        item->count *= 2;
        item->value *= 2;
    }
    survivors->one_in = survivors->one_in * 2;
}

void survivors_add(struct survivors *survivors, JNIEnv *jni, jobject object, sample_handle sample,
                   uint64_t weight) {
    const uint64_t one_in = survivors->one_in;
    if (random_below(one_in) != 0)
        return;
    if ((*jni)->ExceptionCheck(jni) || !take_lock(survivors)) {
        recorder_lose(survivors->recorder, EVENT_LIVE, one_in);
        return;
    }
    if (survivors->count == MAX_FOLLOWED) {
        drop_collected(survivors, jni);
        while (survivors->count > MAX_FOLLOWED * 3 / 4)
            drop_half(survivors, jni);
    }
    jweak weak = (*jni)->NewWeakGlobalRef(jni, object);
    if (weak)
        survivors->items[survivors->count++] = (struct followed){
            weak, sample, clock_now(), one_in, one_in * weight, heap_collections(survivors->recorder->vm)};
    else
        (*jni)->ExceptionClear(jni);
    pthread_mutex_unlock(&survivors->lock);
}

/* Objects that no collection has examined are mostly garbage, and would hide a leak. So they are shown only
 * if there is nothing else. */
void survivors_count(struct survivors *survivors, JNIEnv *jni, char *note, size_t capacity) {
    if (!jni || !take_lock(survivors)) {
        snprintf(note, capacity, "Live objects are not up to date, because the JVM could not be asked");
        return;
    }
    drop_collected(survivors, jni);
    const bool any_examined = survivors->examined_before > survivors->first_collections;
    uint64_t unexamined = 0;
    struct recording *recording = recorder_recording(survivors->recorder);
    holding_list *snapshot = &recording->snapshots[EVENT_LIVE];
    snapshot->count = 0;
    for (struct followed *item = survivors->items; item < survivors->items + survivors->count; item++) {
        const bool examined = item->collections < survivors->examined_before;
        unexamined += examined ? 0 : item->value;
        if (!examined && any_examined)
            continue;
        const uint32_t entry =
            examined ? handle_entry(item->sample)
                     : entry_under_note(recording, handle_entry(item->sample), NAME_NOT_YET_COLLECTED);
        if (!ARRAY_PUSH(snapshot, (struct holding){0, entry, item->time, item->count, item->value}))
            recorder_lose(survivors->recorder, EVENT_LIVE, item->count);
    }
    pthread_mutex_unlock(&survivors->lock);
    *note = '\0';
    if (unexamined && !any_examined)
        snprintf(note, capacity,
                 "No collection has examined the sampled objects, so most may be garbage. To start one: "
                 "jcmd PID GC.run");
    else if (unexamined >> 20)
        snprintf(note, capacity,
                 "The live objects leave out %" PRIu64 " MB that no collection has examined yet",
                 unexamined >> 20);
}

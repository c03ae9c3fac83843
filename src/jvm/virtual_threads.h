/* Finds virtual threads through the sets in which the JDK tracks them, by JNI. It reads fields only, and so
 * runs no Java code and takes no lock. For one attached thread; not signal-safe. */
#pragma once
#include "jvm/java.h"

struct virtual_threads;

/* The caller owns the result, if not NULL. */
struct virtual_threads *virtual_threads_new(const struct java *java, JNIEnv *jni, struct error *error);
void virtual_threads_free(struct virtual_threads *threads_or_null);

struct unmounted {
    jobject thread, top_chunk;
    enum { UNMOUNTED_READY, UNMOUNTED_WAITING, UNMOUNTED_ON_MONITOR } activity;
    uint64_t weight; /* how many threads it stands for */
};

/* Visits the unmounted threads in about `budget` of the sets' bins. Later calls take the other bins. */
void virtual_threads_sample(struct virtual_threads *threads, uint32_t budget, uint64_t turn,
                            void (*visit)(const struct unmounted *found, void *context), void *context);

/* ZGC heals a stale reference only when it is read through the JVM. This reads the blocker that way, so that
 * we can then read it directly. */
void virtual_threads_touch_blocker(const struct virtual_threads *threads, jobject thread);

/* False if the JVM was told not to track the threads that belong to no executor. */
bool virtual_threads_all_tracked(const struct virtual_threads *threads);

/* Where the object of a local reference is at this moment. */
static inline uintptr_t object_at(jobject local) {
    return peek64((uintptr_t)local);
}

#include "source/thread_names.h"

#include "sigsafe/thread_record.h"

#include <string.h>
#include <unistd.h>

static struct gate gate;
static jvmtiEnv *tool;

static void store_java_name(int32_t tid, const char *name, void *store) {
    struct thread_record *record = thread_record_find(store, tid);
    const uint32_t stored = record && !record->ended ? store_name(store, name, strlen(name)) : 0;
    if (stored)
        record->java_name = stored;
}

/* No call into the JVM is made inside a gate, since it could wait for a safepoint. */
static void with_store(void (*action)(struct store *, const char *), const char *name) {
    struct recorder *recorder = gate_enter(&gate);
    if (!recorder)
        return;
    action(((struct recording *)gate_enter(&recorder->recording))->store, name);
    gate_leave(&recorder->recording);
    gate_leave(&gate);
}

static void begin_record(struct store *store, const char *name) {
    (void)name;
    thread_record_renew(store, gettid());
}

static void end_record(struct store *store, const char *name) {
    store_java_name(gettid(), name, store);
    struct thread_record *record = thread_record_find(store, gettid());
    if (record)
        record->ended = true;
}

static void end_record_as(int32_t tid, const char *name, void *context) {
    (void)tid, (void)context;
    with_store(end_record, name);
}

/* The events stay on after a run, at the cost of this check: only a Java thread could turn them off. */
static bool is_watching(void) {
    return atomic_load(&gate.state) != NULL;
}

static void JNICALL on_thread_start(jvmtiEnv *source, JNIEnv *jni, jthread thread) {
    (void)source, (void)jni, (void)thread;
    with_store(begin_record, NULL);
}

static void JNICALL on_thread_end(jvmtiEnv *source, JNIEnv *jni, jthread thread) {
    (void)source;
    if (is_watching() && !(*jni)->ExceptionCheck(jni))
        java_visit_thread_name(jni, thread, 0, end_record_as, NULL);
}

bool thread_names_watch(const struct java *java, struct recorder *recorder, struct error *error) {
    if (!tool)
        tool = java_new_tool(
            java, &(jvmtiEventCallbacks){.ThreadStart = on_thread_start, .ThreadEnd = on_thread_end});
    if (!tool)
        return fail(error, "This JVM has no JVMTI, which thread names need");
    gate_open(&gate, recorder);
    (*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, NULL);
    (*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, JVMTI_EVENT_THREAD_END, NULL);
    return true;
}

bool thread_names_unwatch(void) {
    return gate_replace(&gate, NULL);
}

void thread_names_refresh(const struct java *java, struct store *store) {
    java_visit_thread_names(java, store_java_name, store);
}

#include "agent/java_spans.h"

#include "base/array.h"
#include "jvm/reflection.h"
#include "source/trace/spans.h"

#include <endian.h>

#define STATIC JNIEnv *jni __attribute__((unused)), jclass type __attribute__((unused))
#define RECORDING "one/profiler/Recording"

/* sonde's jar. A context is an array of longs. */

enum { CONTEXT_LONGS = sizeof(struct span_context) / sizeof(jlong) };
_Static_assert(CONTEXT_LONGS == 12, "Context.java has the same size");

static jlong JNICALL begin(STATIC, jlong virtual_id, jint name) {
    return (jlong)own_span_functions.begin((uint64_t)virtual_id, (label_pair)name, NULL, NULL);
}

static jlong JNICALL begin_with_ids(STATIC, jlong virtual_id, jint name, jlong trace_high, jlong trace_low,
                                    jlong span) {
    const uint64_t ids[] = {htobe64((uint64_t)trace_high), htobe64((uint64_t)trace_low),
                            htobe64((uint64_t)span)};
    return (jlong)own_span_functions.begin((uint64_t)virtual_id, (label_pair)name, (const uint8_t *)ids,
                                           (const uint8_t *)&ids[2]);
}

static void JNICALL end(STATIC, jlong token) {
    own_span_functions.end((uint64_t)token);
}

static void JNICALL capture(STATIC, jlong virtual_id, jlongArray out) {
    struct span_context context;
    own_span_functions.capture((uint64_t)virtual_id, &context);
    (*jni)->SetLongArrayRegion(jni, out, 0, CONTEXT_LONGS, (const jlong *)&context);
}

static bool read_context(JNIEnv *jni, jlongArray array, struct span_context *context) {
    (*jni)->GetLongArrayRegion(jni, array, 0, CONTEXT_LONGS, (jlong *)context);
    return !(*jni)->ExceptionCheck(jni);
}

static void JNICALL enter(STATIC, jlong virtual_id, jlongArray given, jlongArray out) {
    struct span_context context, saved;
    if (!read_context(jni, given, &context))
        return;
    own_span_functions.enter((uint64_t)virtual_id, &context, &saved);
    (*jni)->SetLongArrayRegion(jni, out, 0, CONTEXT_LONGS, (const jlong *)&saved);
}

static void JNICALL leave(STATIC, jlong virtual_id, jlongArray given) {
    struct span_context saved;
    if (read_context(jni, given, &saved))
        own_span_functions.leave((uint64_t)virtual_id, &saved);
}

void java_spans_bind(JNIEnv *jni, jclass library) {
    static const JNINativeMethod natives[] = {{"beginSpan0", "(JI)J", (void *)begin},
                                              {"beginSpan0", "(JIJJJ)J", (void *)begin_with_ids},
                                              {"endSpan0", "(J)V", (void *)end},
                                              {"capture0", "(J[J)V", (void *)capture},
                                              {"enterContext0", "(J[J[J)V", (void *)enter},
                                              {"leaveContext0", "(J[J)V", (void *)leave}};
    java_bind_natives(jni, library, natives, COUNT_OF(natives));
}

/* async-profiler's interface. Its clock stays System.nanoTime, which is clock_now. */

enum { RECORDING_STOPPED = 1, RECORDING_RUNNING = 2, MOST_CLASSES = 64 };

static _Atomic jint state = RECORDING_STOPPED;
static _Atomic(jweak) recordings[MOST_CLASSES];

static jobject JNICALL thread_local_buffer(STATIC) {
    struct caller *caller = own_caller();
    struct label_slot *activity = caller ? activity_of_caller(caller) : NULL;
    return activity ? (*jni)->NewDirectByteBuffer(jni, (void *)&activity->last_sample,
                                                  sizeof activity->last_sample)
                    : NULL;
}

static void JNICALL emit(STATIC, jlong start, jlong end_time, jstring tag_or_null) {
    char tag[3 * MAX_SCOPE_TEXT + 1];
    const jsize length = tag_or_null ? (*jni)->GetStringLength(jni, tag_or_null) : 0;
    *tag = '\0';
    if (length)
        (*jni)->GetStringUTFRegion(jni, tag_or_null, 0, length < MAX_SCOPE_TEXT ? length : MAX_SCOPE_TEXT,
                                   tag);
    if (start >= 0 && end_time >= 0)
        span_emit(tag, (uint64_t)start, (uint64_t)end_time);
}

/* Reuses the slot of a class that has been unloaded. The old reference is not deleted, since another thread
 * may be reading it. */
static void remember(JNIEnv *jni, jclass recording) {
    for (size_t i = 0; i < MOST_CLASSES && recordings[i]; i++)
        if ((*jni)->IsSameObject(jni, recordings[i], recording))
            return;
    jweak reference = (*jni)->NewWeakGlobalRef(jni, recording);
    for (size_t i = 0; reference && i < MOST_CLASSES; i++) {
        jweak present = recordings[i];
        if ((*jni)->IsSameObject(jni, present, NULL) &&
            atomic_compare_exchange_strong(&recordings[i], &present, reference))
            return;
    }
    (*jni)->ExceptionClear(jni);
}

jint java_spans_bind_recording(JNIEnv *jni, jclass recording) {
    static const JNINativeMethod natives[] = {
        {"registerNatives", "()I", (void *)java_spans_bind_recording},
        {"getThreadLocalBuffer", "()Ljava/nio/ByteBuffer;", (void *)thread_local_buffer},
        {"emitSpan", "(JJLjava/lang/String;)V", (void *)emit}};
    spans_expect_emitted();
    java_bind_natives(jni, recording, natives, COUNT_OF(natives));
    remember(jni, recording);
    return state;
}

static void bind_loaded(const struct java *java, JNIEnv *jni) {
    struct reflection reflection = {java, .jni = jni};
    reflection_seek_loaders(&reflection);
    for (unsigned i = 0; i < reflection.loader_count; i++) {
        jclass found = java_class_in(java, jni, reflection.loaders[i], RECORDING);
        if (found)
            java_spans_bind_recording(jni, found);
        (*jni)->DeleteLocalRef(jni, found);
    }
}

static void set_states(JNIEnv *jni) {
    for (size_t i = 0; i < MOST_CLASSES && recordings[i]; i++) {
        jclass recording = (*jni)->NewLocalRef(jni, recordings[i]);
        jfieldID field = recording ? (*jni)->GetStaticFieldID(jni, recording, "state", "I") : NULL;
        if (field)
            (*jni)->SetStaticIntField(jni, recording, field, state);
        (*jni)->ExceptionClear(jni);
        (*jni)->DeleteLocalRef(jni, recording);
    }
}

void java_spans_announce(const struct java *java, bool is_running) {
    state = is_running ? RECORDING_RUNNING : RECORDING_STOPPED;
    const bool may_have_some = is_running ? !java->booting : recordings[0] != NULL;
    const struct jni_scope scope =
        may_have_some ? java_enter_frame(java, 2 * MAX_LOADERS) : (struct jni_scope){0};
    if (!scope.jni)
        return;
    if (is_running)
        bind_loaded(java, scope.jni);
    set_states(scope.jni);
    java_leave_frame(java, scope);
}

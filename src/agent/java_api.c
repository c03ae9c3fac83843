/* The native methods of sonde's jar, of async-profiler's, and of any class that declares some of them. */
#include "agent/first_copy.h"
#include "base/text.h"
#include "jvm/java.h"
#include "source/scopes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { FRAMES_TO_CALLER = 16 };

/* Strings are converted through byte arrays, since JNI's own functions use modified UTF-8, which encodes an
 * emoji differently. */

static jbyteArray new_bytes(JNIEnv *jni, const char *bytes, size_t size) {
    jbyteArray array = (*jni)->NewByteArray(jni, size < INT32_MAX ? (jsize)size : INT32_MAX);
    if (array)
        (*jni)->SetByteArrayRegion(jni, array, 0, (jsize)size, (const jbyte *)bytes);
    return array;
}

/* Returns NULL, with an exception pending, on failure. */
static jobject construct(JNIEnv *jni, const char *class_name, const char *signature, jobject first,
                         jobject second) {
    jclass type = (*jni)->FindClass(jni, class_name);
    jmethodID maker = type ? (*jni)->GetMethodID(jni, type, "<init>", signature) : NULL;
    jobject made = maker ? (*jni)->NewObject(jni, type, maker, first, second) : NULL;
    return (*jni)->ExceptionCheck(jni) ? NULL : made;
}

static jstring new_string(JNIEnv *jni, const char *bytes, size_t size) {
    jbyteArray array = new_bytes(jni, bytes, size);
    jstring charset = array ? (*jni)->NewStringUTF(jni, "UTF-8") : NULL;
    return charset ? construct(jni, "java/lang/String", "([BLjava/lang/String;)V", array, charset) : NULL;
}

static void throw_new(JNIEnv *jni, const char *class_name, const char *message) {
    jstring text = new_string(jni, message, strlen(message));
    jthrowable thrown = text ? construct(jni, class_name, "(Ljava/lang/String;)V", text, NULL) : NULL;
    if (thrown)
        (*jni)->Throw(jni, thrown);
}

/* For the caller to free, or NULL if it has thrown. */
static char *text_of(JNIEnv *jni, jstring string) {
    const char *modified = string ? (*jni)->GetStringUTFChars(jni, string, NULL) : NULL;
    char *text = modified ? text_to_utf8(modified, strlen(modified)) : NULL;
    if (modified)
        (*jni)->ReleaseStringUTFChars(jni, string, modified);
    if (!text && !(*jni)->ExceptionCheck(jni))
        throw_new(jni, string ? "java/lang/OutOfMemoryError" : "java/lang/NullPointerException",
                  "An argument of sonde's");
    return text;
}

/* Commands */

/* The output, for the caller to free, or NULL if it has thrown. */
static char *execute(JNIEnv *jni, const char *command_or_null, struct reply *reply) {
    JavaVM *machine;
    if (!command_or_null || (*jni)->GetJavaVM(jni, &machine) != JNI_OK)
        return NULL;
    char *bytes = first_copy()->execute(machine, command_or_null, reply);
    if (!bytes)
        throw_new(jni,
                  reply->error.code == ERROR_BAD_OPTIONS ? "java/lang/IllegalArgumentException"
                  : reply->error.code == ERROR_BAD_FILE  ? "java/io/IOException"
                                                         : "java/lang/IllegalStateException",
                  reply->error.text);
    return bytes;
}

static jobject answer(JNIEnv *jni, jstring command, bool as_bytes) {
    char *text = text_of(jni, command);
    struct reply reply = {.refuses_file = as_bytes};
    char *bytes = execute(jni, text, &reply);
    jobject result = bytes ? (as_bytes ? new_bytes : new_string)(jni, bytes, reply.output.buffer.size) : NULL;
    free(bytes);
    free(text);
    return result;
}

/* The JVM finds these by name too, when the library is its agent. */
#define NATIVE(type, name, ...)                                                                              \
    JNIEXPORT type JNICALL Java_one_profiler_AsyncProfiler_##name(JNIEnv *jni, __VA_ARGS__);                 \
    JNIEXPORT type JNICALL Java_one_profiler_AsyncProfiler_##name(JNIEnv *jni, __VA_ARGS__)
#define SELF jobject self __attribute__((unused))

NATIVE(jstring, execute0, SELF, jstring command) {
    return answer(jni, command, false);
}

NATIVE(jbyteArray, execute1, SELF, jstring command) {
    return answer(jni, command, true);
}

/* An interval of 0 is the default, but for locks, where it means every wait. */
NATIVE(void, start0, SELF, jstring event, jlong interval, jboolean reset) {
    char *name = text_of(jni, event), *command, setting[48] = "";
    if (!name)
        return;
    if (interval || strcmp(name, "lock") == 0)
        snprintf(setting, sizeof setting, ",%s=%" PRId64,
                 list_has_word("alloc lock", name) ? name : "interval", (int64_t)interval);
    if (asprintf(&command, "%s,event=%s%s", reset ? "start" : "resume", name, setting) < 0) {
        throw_new(jni, "java/lang/OutOfMemoryError", "A command of sonde's");
    } else {
        free(execute(jni, command, &(struct reply){0}));
        free(command);
    }
    free(name);
}

NATIVE(void, stop0, SELF) {
    free(execute(jni, "stop", &(struct reply){0}));
}

NATIVE(jlong, getSamples, SELF) {
    (void)jni;
    return (jlong)first_copy()->count_samples();
}

NATIVE(void, filterThread0, SELF, jobject thread_or_null, jboolean wanted) {
    first_copy()->choose_thread(jni, thread_or_null, wanted);
}

/* Labels */

static jint JNICALL pair(JNIEnv *jni, SELF, jstring key, jstring value) {
    char *key_text = text_of(jni, key), *value_text = key_text ? text_of(jni, value) : NULL;
    const label_pair found = value_text ? scope_pair(key_text, value_text) : 0;
    free(key_text);
    free(value_text);
    return found;
}

static jlong JNICALL enter(JNIEnv *jni, SELF, jlong virtual_id, jint entered) {
    (void)jni;
    return (jlong)scope_enter((uint64_t)virtual_id, (label_pair)entered);
}

static void JNICALL leave(JNIEnv *jni, SELF, jlong scope) {
    (void)jni;
    scope_leave((uint64_t)scope);
}

/* Binding */

static void bind_natives(JNIEnv *jni, jclass type) {
#define SHARED(name, signature)                                                                              \
    { #name, signature, (void *)Java_one_profiler_AsyncProfiler_##name }
    static const JNINativeMethod natives[] = {
        SHARED(start0, "(Ljava/lang/String;JZ)V"),
        SHARED(stop0, "()V"),
        SHARED(execute0, "(Ljava/lang/String;)Ljava/lang/String;"),
        SHARED(execute1, "(Ljava/lang/String;)[B"),
        SHARED(getSamples, "()J"),
        SHARED(filterThread0, "(Ljava/lang/Thread;Z)V"),
        {"pair0", "(Ljava/lang/String;Ljava/lang/String;)I", (void *)pair},
        {"enter0", "(JI)J", (void *)enter},
        {"leave0", "(J)V", (void *)leave}};
    java_bind_natives(jni, type, natives, COUNT_OF(natives));
    first_copy()->bind_spans(jni, type);
}

JNIEXPORT jint JNICALL Java_one_profiler_Recording_registerNatives(JNIEnv *jni, jclass type);
JNIEXPORT jint JNICALL Java_one_profiler_Recording_registerNatives(JNIEnv *jni, jclass type) {
    return first_copy()->bind_recording(jni, type);
}

JNIEXPORT void JNICALL Java_sonde_Library_bind(JNIEnv *jni, jclass type);
JNIEXPORT void JNICALL Java_sonde_Library_bind(JNIEnv *jni, jclass type) {
    bind_natives(jni, type);
}

/* NULL, and no exception, if that fails. */
static jobject ask(JNIEnv *jni, jobject object_or_null, const char *method, const char *signature) {
    jclass type = object_or_null ? (*jni)->GetObjectClass(jni, object_or_null) : NULL;
    jmethodID id = type ? (*jni)->GetMethodID(jni, type, method, signature) : NULL;
    jobject result = id ? (*jni)->CallObjectMethod(jni, object_or_null, id) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, type);
    return result;
}

/* Returns the class name in JNI's form, for the caller to free, or NULL. */
static char *class_of_frame(JNIEnv *jni, jobjectArray frames, jsize index) {
    jobject frame = (*jni)->GetObjectArrayElement(jni, frames, index);
    jstring string = ask(jni, frame, "getClassName", "()Ljava/lang/String;");
    const char *modified = string ? (*jni)->GetStringUTFChars(jni, string, NULL) : NULL;
    char *name = modified ? strdup(modified) : NULL;
    if (modified)
        (*jni)->ReleaseStringUTFChars(jni, string, modified);
    for (char *dot = name; dot && (dot = strchr(dot, '.')) != NULL;)
        *dot = '/';
    (*jni)->DeleteLocalRef(jni, string);
    (*jni)->DeleteLocalRef(jni, frame);
    return name;
}

/* The class that called System.load or loadLibrary. During JNI_OnLoad, FindClass uses that class's loader. A
 * Throwable gives the stack without JVMTI, which would slow virtual threads. */
static jclass loading_class(JNIEnv *jni) {
    jobjectArray frames = ask(jni, construct(jni, "java/lang/Throwable", "()V", NULL, NULL), "getStackTrace",
                              "()[Ljava/lang/StackTraceElement;");
    const jsize count = frames ? (*jni)->GetArrayLength(jni, frames) : 0;
    bool below_system = false;
    for (jsize i = 0; i < count && i < FRAMES_TO_CALLER; i++) {
        char *name = class_of_frame(jni, frames, i);
        const bool found = below_system;
        jclass type = found && name ? (*jni)->FindClass(jni, name) : NULL;
        below_system = name && strcmp(name, "java/lang/System") == 0;
        free(name);
        if (found)
            return type;
    }
    return NULL;
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    (void)reserved;
    JNIEnv *jni;
    if ((*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_6) != JNI_OK)
        return JNI_ERR;
    jclass caller = loading_class(jni);
    (*jni)->ExceptionClear(jni);
    if (caller)
        bind_natives(jni, caller);
    /* Ask for precise debug information now, because a benchmark's code is compiled before its run starts. */
    struct java java = {0};
    struct error ignored;
    if (java_locate(&java, vm, &ignored))
        hotspot_request_precise_scopes(java.library);
    return JNI_VERSION_1_6;
}

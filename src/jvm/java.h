/* The JVM as JNI and JVMTI show it. Nothing here is signal-safe. */
#pragma once
#include "jvm/threads.h"

#include <jvmti.h>

struct java {
    JavaVM *machine; /* NULL in a native program, and until the JVM has given it to us */
    void *library;   /* libjvm, for dlsym */
    struct hotspot vm;
    bool booting;   /* we began before the JVM could be called */
    char note[256]; /* for the summary: why Java frames are missing, or may be wrong. Mostly empty */
    _Atomic bool heap_is_closed; /* a concurrent collector has stopped for the exit, so an allocation could
                                    wait for ever */
    _Atomic bool gone;           /* the JVM has shut down, or the process is exiting without that */
};

/* Sets `machine` and `library`. Works before the JVM has started. */
bool java_locate(struct java *java, JavaVM *machine, struct error *error);

/* Sets `library` alone, if the address is in a libjvm. */
bool java_locate_by_code(struct java *java, const void *address);

/* Sets `machine` and `library`, if this process has a JVM to which threads can already attach. */
bool java_locate_running(struct java *java);

/* A new JVMTI environment with these callbacks, or NULL. On JDK 21 and later the first one slows every switch
 * of a virtual thread until the JVM exits, so ask only when there is no other way. */
jvmtiEnv *java_new_tool(const struct java *java, const jvmtiEventCallbacks *callbacks);

/* A thread's use of JNI. `jni` is NULL if the JVM cannot be called now. */
struct jni_scope {
    JNIEnv *jni;
    bool must_detach;
};

/* Attaches the calling thread, as a daemon, if it is not the JVM's. The same thread must leave. */
struct jni_scope java_enter(const struct java *java);

/* The same for calls that allocate no Java object, which still work when the heap is closed. */
struct jni_scope java_enter_without_heap(const struct java *java);
void java_leave(const struct java *java, struct jni_scope scope);

/* The same pair, with a new frame that has room for this many local references. */
struct jni_scope java_enter_frame(const struct java *java, jint references);
void java_leave_frame(const struct java *java, struct jni_scope scope);

/* Registers those of the native methods that the class declares, and leaves no exception. */
void java_bind_natives(JNIEnv *jni, jclass type, const JNINativeMethod *natives, size_t count);

/* NULL, and no exception, if the class is NULL or has no such field. */
jfieldID java_field(JNIEnv *jni, jclass owner, const char *name, const char *type);

/* Returns a local reference to the object in the field, and deletes the given reference, which may be
 * NULL. */
jobject java_follow(JNIEnv *jni, jobject object_or_null, jfieldID field);

/* A local reference to a class that the loader has already, or NULL. */
jclass java_class_in(const struct java *java, JNIEnv *jni, jobject loader_or_null, const char *name);

/* A global reference to a class of the JDK, or NULL if nothing has loaded it yet. */
jclass java_loaded_class(const struct java *java, JNIEnv *jni, const char *name);

/* A local reference to the live platform threads, or NULL. */
jobjectArray java_all_threads(const struct java *java, JNIEnv *jni);

/* Visits the live platform threads, whose names are in modified UTF-8. Needs the peek guard. */
void java_visit_threads(const struct java *java, void (*visit)(const struct identity *thread, void *context),
                        void *context);

/* Of a Thread object; 0 if it cannot be read. */
uint64_t java_thread_id(JNIEnv *jni, jobject thread);

/* The kernel's id; 0 if the thread is virtual, or is not alive. Needs the peek guard. */
int32_t java_thread_tid(const struct java *java, JNIEnv *jni, jobject thread);

/* Like identify_object, but through JNI, so a collection cannot spoil the result. The tid is left 0. */
struct identity java_identify(JNIEnv *jni, jobject thread, char *name);

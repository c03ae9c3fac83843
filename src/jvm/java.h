/* The JVM as JNI and JVMTI show it. Nothing here is signal-safe. */
#pragma once
#include "jvm/hotspot.h"

#include <jvmti.h>

struct java {
    JavaVM *machine;
    void *library; /* libjvm, for dlsym */
    struct hotspot vm;
};

/* Sets the first two fields. Works before the JVM has started. */
bool java_locate(struct java *java, JavaVM *machine, struct error *error);

/* A new JVMTI environment with these callbacks, or NULL. On JDK 21 and later the first one makes every switch
 * of a virtual thread slower for good, so ask only when nothing else will do. */
jvmtiEnv *java_new_tool(const struct java *java, const jvmtiEventCallbacks *callbacks);

/* A thread's name, in modified UTF-8. */
typedef void thread_name_visitor(int32_t tid, const char *name, void *context);

void java_visit_thread_name(JNIEnv *jni, jobject thread, int32_t tid, thread_name_visitor *visit,
                            void *context);

/* Visits the live platform threads. Attaches the calling thread for the time if need be. Needs the peek
 * guard. */
void java_visit_thread_names(const struct java *java, thread_name_visitor *visit, void *context);

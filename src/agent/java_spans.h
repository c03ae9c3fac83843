/* The native methods for spans: those of sonde's jar, and of async-profiler's class Recording. */
#pragma once
#include "jvm/java.h"

/* For sonde.Library. */
void java_spans_bind(JNIEnv *jni, jclass library);

/* Implements Recording.registerNatives. Returns the recording state. */
jint java_spans_bind_recording(JNIEnv *jni, jclass recording);

/* Tells every class named Recording whether a run is active. It first looks for such classes that were loaded
 * before this library. */
void java_spans_announce(const struct java *java, bool is_running);

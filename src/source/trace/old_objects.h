/* In JDK 11 to 14, the stacks of Flight Recorder's jdk.OldObjectSample point at methods, and the recorder
 * writes to those later. Retransforming a class frees its methods, so the recorder would then damage the
 * JVM's memory. */
#pragma once
#include "jvm/java.h"

static inline bool old_objects_can_forbid_rewriting(const struct hotspot *vm) {
    return vm->layout.release >= 11 && vm->layout.release <= 14;
}

/* Whether such a JDK records those stacks now. It leaves no exception. One thread at a time. */
bool old_objects_forbid_rewriting(const struct hotspot *vm, JNIEnv *jni);

/* Finds the java.lang.reflect object for a method that the walker has named. Not signal-safe; needs the peek
 * guard. */
#pragma once
#include "jvm/java.h"

enum { MAX_LOADERS = 64 };

/* Set the first two and zero the rest. It keeps local references, which the caller's frame ends. */
struct reflection {
    const struct java *java;
    JNIEnv *jni;
    bool has_sought_loaders;
    jobject loaders[MAX_LOADERS]; /* the first is NULL, for the JVM's own */
    unsigned loader_count;
    jvmtiEnv *tool;
};

/* A local reference, or NULL. `names` are the class, the method and its signature, each ending in NUL.
 * `klass` is only compared, so it may have been unloaded. No class is initialised by this. */
jobject reflection_find(struct reflection *reflection, uintptr_t klass, const char *names);

/* Fills `loaders` with each thread's context loader and its ancestors. No code of the program's runs. */
void reflection_seek_loaders(struct reflection *reflection);

void reflection_close(struct reflection *reflection);

/* A process can hold several copies of this library, such as a jar's and an attached one. The first to be
 * loaded carries out the commands of all, so that there is one run. */
#pragma once
#include "agent/request.h"
#include "source/trace/spans.h"

#include <jni.h>

struct entry_points {
    const char *protocol; /* copies work together only if this is equal */
    jint (*on_load)(JavaVM *vm, char *options);
    jint (*on_attach)(JavaVM *vm, char *options);
    void (*on_unload)(void);
    char *(*execute)(JavaVM *machine_or_null, const char *command, struct reply *reply);
    uint64_t (*count_samples)(void);
    void (*choose_thread)(JNIEnv *jni, jobject thread_or_null, bool wanted);
    int (*register_event)(const char *name);
    bool (*emit_event)(int key, const uint8_t *data, size_t size, struct error *error);
    const struct span_functions *spans;
    void (*bind_spans)(JNIEnv *jni, jclass library);
    jint (*bind_recording)(JNIEnv *jni, jclass recording);
};

/* The number changes with the layout of the table, or of what its functions take. */
extern const struct entry_points *_Atomic sonde_first_copy_1 __attribute__((visibility("default")));

/* Returns the functions of the first copy that was loaded, which may be this one. */
const struct entry_points *first_copy(void);

/* The engine for jfrsync. It runs the JDK's recorder, and keeps its chunks for the end of our file. */
#include "base/proc.h"
#include "jvm/own_class.h"
#include "source/source.h"
#include "source/trace/old_objects.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

OWN_JFR_CLASS(recording_class, "sonde/Java/JdkRecording")

enum { LOCAL_REFERENCES = 32 };

struct jdk_recorder {
    struct source source;
    const struct java *java;
    struct recorder *recorder;
    jobject recording; /* NULL if a later period's could not be started */
    char *path;
    size_t earlier_bytes; /* of the runs before a resume */
};

/* For the caller to free, or NULL. */
static char *text_from(JNIEnv *jni, jobject object, const char *method) {
    jmethodID getter =
        (*jni)->GetMethodID(jni, (*jni)->GetObjectClass(jni, object), method, "()Ljava/lang/String;");
    jstring string = getter ? (*jni)->CallObjectMethod(jni, object, getter) : NULL;
    const char *chars =
        !(*jni)->ExceptionCheck(jni) && string ? (*jni)->GetStringUTFChars(jni, string, NULL) : NULL;
    char *text = chars ? strdup(chars) : NULL;
    if (chars)
        (*jni)->ReleaseStringUTFChars(jni, string, chars);
    (*jni)->ExceptionClear(jni);
    return text;
}

/* False if there is an exception, which it clears. */
static bool succeeded(JNIEnv *jni, const char *otherwise, struct error *error) {
    jthrowable thrown = (*jni)->ExceptionOccurred(jni);
    if (!thrown)
        return true;
    (*jni)->ExceptionClear(jni);
    char *text = text_from(jni, thrown, "toString");
    fail(error, "%s: %s", otherwise, text ? text : "out of memory");
    free(text);
    return false;
}

static bool call(JNIEnv *jni, jobject recording, const char *name, struct error *error) {
    jmethodID method = (*jni)->GetMethodID(jni, recording_class(jni), name, "()V");
    if (method)
        (*jni)->CallVoidMethod(jni, recording, method);
    return succeeded(jni, "The JDK's recording is missing", error);
}

/* JDK-8348907: a virtual thread that commits this event while ZGC relocates can deadlock the JVM. */
static bool page_events_can_deadlock(const struct hotspot *vm) {
    return vm->layout.release >= 19 && vm->layout.release < 25;
}

static void list_events_to_turn_off(const struct hotspot *vm, const struct sampling_settings *settings,
                                    char *out, size_t size) {
    const unsigned omitted = settings->jfr_omissions;
    const struct event_settings *events = settings->events;
    snprintf(out, size, "%s%s%s%s%s%s%s%s%s%s", page_events_can_deadlock(vm) ? "+jdk.ZPageAllocation" : "",
             settings->engine || settings->perf.count || events[EVENT_CALLS].is_wanted
                 ? "+jdk.ExecutionSample+jdk.NativeMethodSample+jdk.CPUTimeSample"
                 : "",
             events[EVENT_ALLOC].is_wanted ? "+jdk.ObjectAllocationInNewTLAB+jdk.ObjectAllocationOutsideTLAB+"
                                             "jdk.ObjectAllocationSample+jdk.OldObjectSample"
                                           : "",
             settings->methods.count && old_objects_can_forbid_rewriting(vm) ? "+jdk.OldObjectSample" : "",
             events[EVENT_LOCK].is_wanted ? "+jdk.JavaMonitorEnter+jdk.ThreadPark" : "",
             omitted & JFR_NO_SYSTEM_INFO ? "" : "+jdk.OSInformation+jdk.CPUInformation+jdk.JVMInformation",
             omitted & JFR_NO_PROPERTIES ? "" : "+jdk.InitialSystemProperty",
             omitted & JFR_NO_LIBRARIES ? "" : "+jdk.NativeLibrary",
             omitted & JFR_NO_CPU_LOAD ? "" : "+jdk.CPULoad",
             omitted & JFR_NO_HEAP_SUMMARY ? "" : "+jdk.GCHeapSummary");
}

static bool begin_recording(struct jdk_recorder *own, JNIEnv *jni, struct error *error) {
    const struct sampling_settings *settings = &own->recorder->settings;
    jclass type = recording_class(jni);
    if (!succeeded(jni, "JDK Flight Recorder is not available", error))
        return false;
    char turned_off[512];
    list_events_to_turn_off(&own->java->vm, settings, turned_off, sizeof turned_off);
    jmethodID make = (*jni)->GetMethodID(jni, type, "<init>", "(Ljava/lang/String;Ljava/lang/String;)V");
    jstring name = make ? (*jni)->NewStringUTF(jni, settings->jdk_recording) : NULL,
            events = name ? (*jni)->NewStringUTF(jni, turned_off) : NULL;
    jobject recording = events ? (*jni)->NewObject(jni, type, make, name, events) : NULL;
    if (!succeeded(jni, "Could not start master JFR recording", error))
        return false;
    own->recording = (*jni)->NewGlobalRef(jni, recording);
    own->path = text_from(jni, recording, "path");
    return true;
}

static void end_recording(struct jdk_recorder *own, JNIEnv *jni_or_null) {
    if (jni_or_null && own->recording) {
        call(jni_or_null, own->recording, "close", &(struct error){0});
        (*jni_or_null)->DeleteGlobalRef(jni_or_null, own->recording);
    }
    if (own->path)
        unlink(own->path);
    free(own->path);
    own->recording = NULL;
    own->path = NULL;
}

static void flush(struct source *source) {
    struct jdk_recorder *own = (struct jdk_recorder *)source;
    if (!own->path)
        return;
    struct error error = {0};
    const struct jni_scope scope = java_enter_frame(own->java, LOCAL_REFERENCES);
    const bool saved = !scope.jni || call(scope.jni, own->recording, "save", &error);
    java_leave_frame(own->java, scope);
    size_t size = 0;
    char *chunks = saved ? read_whole_file(own->path, &size) : NULL;
    struct bytes *kept = &recorder_recording(own->recorder)->jdk_recording;
    if (chunks && size) {
        kept->size = own->earlier_bytes;
        bytes_add(kept, chunks, size);
    }
    if (saved && (!chunks || !size || kept->out_of_memory))
        fail(&error,
             "The JDK's recording is missing: the JVM did not write it, or there is no memory for it");
    snprintf(source->info.shortfall, sizeof source->info.shortfall, "%s", error.text);
    free(chunks);
}

/* The next recording begins before the last one ends, so that the JDK's recorder keeps running. */
static void carry_over(struct source *source, const struct recording *past) {
    (void)past;
    struct jdk_recorder *own = (struct jdk_recorder *)source, last = *own;
    struct error error = {0};
    const struct jni_scope scope = java_enter_frame(own->java, LOCAL_REFERENCES);
    *own = (struct jdk_recorder){last.source, last.java, .recorder = last.recorder};
    if (scope.jni && !begin_recording(own, scope.jni, &error))
        snprintf(source->info.shortfall, sizeof source->info.shortfall, "%s", error.text);
    end_recording(&last, scope.jni);
    java_leave_frame(own->java, scope);
}

static bool stop(struct source *source) {
    struct jdk_recorder *own = (struct jdk_recorder *)source;
    const struct jni_scope scope = java_enter_frame(own->java, LOCAL_REFERENCES);
    end_recording(own, scope.jni);
    java_leave_frame(own->java, scope);
    free(own);
    return true;
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    return *settings->jdk_recording ? sampled_events(java, settings) : 0;
}

static bool check(const struct java *java, const struct sampling_settings *settings, struct source_info *info,
                  struct error *error) {
    (void)settings, (void)info;
    return java->machine || fail(error, "jfrsync is not supported with non-Java processes");
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    (void)info;
    struct jdk_recorder *own = malloc(sizeof *own);
    if (!own) {
        fail_memory(error);
        return NULL;
    }
    *own = (struct jdk_recorder){{.flush = flush, stop, .carry_over = carry_over},
                                 java,
                                 recorder,
                                 .earlier_bytes = recorder_recording(recorder)->jdk_recording.size};
    const struct jni_scope scope = java_enter_frame(java, LOCAL_REFERENCES);
    const bool began = scope.jni ? begin_recording(own, scope.jni, error)
                                 : fail(error, "JDK Flight Recorder is not available before the JVM runs");
    java_leave_frame(java, scope);
    if (began)
        return &own->source;
    free(own);
    return NULL;
}

const struct source_kind jdk_recorder_source = {events, check, start};

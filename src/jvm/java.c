#include "jvm/java.h"

#include <dlfcn.h>

bool java_locate(struct java *java, JavaVM *machine, struct error *error) {
    Dl_info found;
    java->machine = machine;
    if (!java->library && dladdr((const void *)(*machine)->GetEnv, &found))
        java->library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return java->library || fail(error, "Cannot find the JVM's library");
}

jvmtiEnv *java_new_tool(const struct java *java, const jvmtiEventCallbacks *callbacks) {
    jvmtiEnv *tool;
    if ((*java->machine)->GetEnv(java->machine, (void **)&tool, JVMTI_VERSION_1_0) != JNI_OK)
        return NULL;
    (*tool)->SetEventCallbacks(tool, callbacks, sizeof *callbacks);
    return tool;
}

static jfieldID thread_field(JNIEnv *jni, const char *name, const char *type) {
    const jclass thread_class = (*jni)->FindClass(jni, "java/lang/Thread");
    const jfieldID field = thread_class ? (*jni)->GetFieldID(jni, thread_class, name, type) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, thread_class);
    return field;
}

/* Reads the field, so that no Java code runs on a thread that is ending. */
void java_visit_thread_name(JNIEnv *jni, jobject thread, int32_t tid, thread_name_visitor *visit,
                            void *context) {
    const jfieldID field = thread_field(jni, "name", "Ljava/lang/String;");
    const jstring name = field ? (*jni)->GetObjectField(jni, thread, field) : NULL;
    const char *text = name ? (*jni)->GetStringUTFChars(jni, name, NULL) : NULL;
    if (text) {
        visit(tid, text, context);
        (*jni)->ReleaseStringUTFChars(jni, name, text);
    }
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, name);
}

static void visit_all(const struct java *java, JNIEnv *jni, thread_name_visitor *visit, void *context) {
    jobjectArray (*const all_threads)(JNIEnv *, jclass) =
        (jobjectArray(*)(JNIEnv *, jclass))dlsym(java->library, "JVM_GetAllThreads");
    const jfieldID native_part = thread_field(jni, "eetop", "J");
    const jobjectArray threads = all_threads && native_part ? all_threads(jni, NULL) : NULL;
    (*jni)->ExceptionClear(jni);
    for (jsize i = 0, count = threads ? (*jni)->GetArrayLength(jni, threads) : 0; i < count; i++) {
        const jobject thread = (*jni)->GetObjectArrayElement(jni, threads, i);
        const jlong address = (*jni)->GetLongField(jni, thread, native_part);
        const int32_t tid = address ? hotspot_thread_id(&java->vm, (uintptr_t)address) : 0;
        /* The field is cleared before its target is freed, so the id was read in time if it is still set. */
        if (tid && (*jni)->GetLongField(jni, thread, native_part) == address)
            java_visit_thread_name(jni, thread, tid, visit, context);
        (*jni)->DeleteLocalRef(jni, thread);
    }
    (*jni)->DeleteLocalRef(jni, threads);
}

void java_visit_thread_names(const struct java *java, thread_name_visitor *visit, void *context) {
    JavaVM *machine = java->machine;
    JNIEnv *jni;
    if ((*machine)->GetEnv(machine, (void **)&jni, JNI_VERSION_1_6) == JNI_OK) {
        visit_all(java, jni, visit, context);
        return;
    }
    JavaVMAttachArgs visitor = {JNI_VERSION_1_6, "sonde", NULL};
    if ((*machine)->AttachCurrentThreadAsDaemon(machine, (void **)&jni, &visitor) == JNI_OK) {
        visit_all(java, jni, visit, context);
        (*machine)->DetachCurrentThread(machine);
    }
}

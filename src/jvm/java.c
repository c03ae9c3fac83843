#include "jvm/java.h"

#include "base/text.h"
#include "native/loader.h"

#include <dlfcn.h>
#include <link.h>

static void *library_holding(const void *address, const char *name_start) {
    Dl_info found;
    return dladdr(address, &found) && starts_with(file_name_of(found.dli_fname), name_start)
               ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
               : NULL;
}

bool java_locate(struct java *java, JavaVM *machine, struct error *error) {
    java->machine = machine;
    if (!java->library)
        java->library = library_holding((const void *)(*machine)->GetEnv, "");
    return java->library || fail(error, "Cannot find the JVM's library");
}

bool java_locate_by_code(struct java *java, const void *address) {
    void *library = library_holding(address, "libjvm.so");
    if (library)
        java->library = library;
    return library != NULL;
}

static JavaVM *listed_machine(void *library) {
    jint (*const list)(JavaVM **, jsize, jsize *) =
        (jint(*)(JavaVM **, jsize, jsize *))dlsym(library, "JNI_GetCreatedJavaVMs");
    JavaVM *machine;
    jsize count = 0;
    return list && list(&machine, 1, &count) == JNI_OK && count > 0 ? machine : NULL;
}

static int find_libjvm(struct dl_phdr_info *module, size_t size, void *address) {
    (void)size;
    if (!starts_with(file_name_of(module->dlpi_name), "libjvm.so"))
        return 0;
    *(const void **)address = module->dlpi_phdr;
    return 1;
}

/* Before JDK 21, JNI lists a JVM from its first moment. A thread can attach once the JVM has more threads
 * than the main thread and the two that handle references. */
bool java_locate_running(struct java *java) {
    enum { THREADS_WHILE_BOOTING = 3 };
    const void *address = NULL;
    loader_each_module(find_libjvm, &address);
    if (address && java_locate_by_code(java, address) &&
        (!layout_read_library(&java->vm.layout, java->library) ||
         field_signed(0, java->vm.layout.thread_count) > THREADS_WHILE_BOOTING))
        java->machine = listed_machine(java->library);
    return java->machine != NULL;
}

jvmtiEnv *java_new_tool(const struct java *java, const jvmtiEventCallbacks *callbacks) {
    jvmtiEnv *tool;
    if ((*java->machine)->GetEnv(java->machine, (void **)&tool, JVMTI_VERSION_1_0) != JNI_OK)
        return NULL;
    (*tool)->SetEventCallbacks(tool, callbacks, sizeof *callbacks);
    return tool;
}

/* Returns NULL until the JVM can be called. Before JDK 21, JNI lists it from the start, so we cannot tell
 * when that is. */
static JavaVM *once_booted(const struct java *java) {
    enum { FIRST_LISTED_ONCE_BOOTED = 21 };
    return java->vm.layout.release < FIRST_LISTED_ONCE_BOOTED ? NULL : listed_machine(java->library);
}

struct jni_scope java_enter_without_heap(const struct java *java) {
    JavaVM *machine = java->gone ? NULL : java->booting || !java->machine ? once_booted(java) : java->machine;
    JNIEnv *jni;
    if (!machine)
        return (struct jni_scope){0};
    if ((*machine)->GetEnv(machine, (void **)&jni, JNI_VERSION_1_6) == JNI_OK)
        return (struct jni_scope){jni, false};
    if (java->heap_is_closed)
        return (struct jni_scope){0};
    JavaVMAttachArgs arguments = {JNI_VERSION_1_6, "sonde", NULL};
    const bool attached =
        (*machine)->AttachCurrentThreadAsDaemon(machine, (void **)&jni, &arguments) == JNI_OK;
    return (struct jni_scope){attached ? jni : NULL, attached};
}

struct jni_scope java_enter(const struct java *java) {
    return java->heap_is_closed ? (struct jni_scope){0} : java_enter_without_heap(java);
}

void java_leave(const struct java *java, struct jni_scope scope) {
    JavaVM *machine;
    if (scope.jni && scope.must_detach && !java->gone &&
        (*scope.jni)->GetJavaVM(scope.jni, &machine) == JNI_OK)
        (*machine)->DetachCurrentThread(machine);
}

struct jni_scope java_enter_frame(const struct java *java, jint references) {
    const struct jni_scope scope = java_enter(java);
    if (!scope.jni || (*scope.jni)->PushLocalFrame(scope.jni, references) == JNI_OK)
        return scope;
    (*scope.jni)->ExceptionClear(scope.jni);
    java_leave(java, scope);
    return (struct jni_scope){0};
}

void java_leave_frame(const struct java *java, struct jni_scope scope) {
    if (scope.jni)
        (*scope.jni)->PopLocalFrame(scope.jni, NULL);
    java_leave(java, scope);
}

void java_bind_natives(JNIEnv *jni, jclass type, const JNINativeMethod *natives, size_t count) {
    for (size_t i = 0; i < count; i++) {
        (*jni)->RegisterNatives(jni, type, &natives[i], 1);
        (*jni)->ExceptionClear(jni);
    }
}

jfieldID java_field(JNIEnv *jni, jclass owner, const char *name, const char *type) {
    jfieldID field = owner ? (*jni)->GetFieldID(jni, owner, name, type) : NULL;
    (*jni)->ExceptionClear(jni);
    return field;
}

jobject java_follow(JNIEnv *jni, jobject object_or_null, jfieldID field) {
    if (!object_or_null)
        return NULL;
    jobject value = (*jni)->GetObjectField(jni, object_or_null, field);
    (*jni)->DeleteLocalRef(jni, object_or_null);
    return value;
}

jclass java_class_in(const struct java *java, JNIEnv *jni, jobject loader_or_null, const char *name) {
    jclass (*const find)(JNIEnv *, jobject, jstring) =
        (jclass(*)(JNIEnv *, jobject, jstring))dlsym(java->library, "JVM_FindLoadedClass");
    jstring text = find ? (*jni)->NewStringUTF(jni, name) : NULL;
    jclass found = text ? find(jni, loader_or_null, text) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, text);
    return found;
}

jclass java_loaded_class(const struct java *java, JNIEnv *jni, const char *name) {
    jclass local = java_class_in(java, jni, NULL, name),
           global = local ? (*jni)->NewGlobalRef(jni, local) : NULL;
    (*jni)->DeleteLocalRef(jni, local);
    return global;
}

static jfieldID thread_field(JNIEnv *jni, _Atomic(jfieldID) *cache, const char *name, const char *type) {
    if (!*cache) {
        jclass thread_class = (*jni)->FindClass(jni, "java/lang/Thread");
        *cache = java_field(jni, thread_class, name, type);
        (*jni)->DeleteLocalRef(jni, thread_class);
    }
    return *cache;
}

uint64_t java_thread_id(JNIEnv *jni, jobject thread) {
    static _Atomic(jfieldID) id_field;
    return thread_field(jni, &id_field, "tid", "J") ? (uint64_t)(*jni)->GetLongField(jni, thread, id_field)
                                                    : 0;
}

/* The field is cleared before its target is freed, so the id was read in time if it is still set. */
int32_t java_thread_tid(const struct java *java, JNIEnv *jni, jobject thread) {
    static _Atomic(jfieldID) native_part;
    const jlong address =
        thread_field(jni, &native_part, "eetop", "J") ? (*jni)->GetLongField(jni, thread, native_part) : 0;
    const int32_t tid = address ? hotspot_thread_id(&java->vm, (uintptr_t)address) : 0;
    return tid && (*jni)->GetLongField(jni, thread, native_part) == address ? tid : 0;
}

/* Reads fields directly, so that no Java code runs. */
struct identity java_identify(JNIEnv *jni, jobject thread, char *name) {
    enum { MAX_CHARACTERS = (THREAD_NAME_BYTES - 1) / 3 };
    static _Atomic(jfieldID) name_field;
    if (!thread_field(jni, &name_field, "name", "Ljava/lang/String;"))
        return (struct identity){0};
    jstring text = (*jni)->GetObjectField(jni, thread, name_field);
    const jsize length = text ? (*jni)->GetStringLength(jni, text) : 0;
    *name = '\0';
    if (length)
        (*jni)->GetStringUTFRegion(jni, text, 0, length < MAX_CHARACTERS ? length : MAX_CHARACTERS, name);
    (*jni)->DeleteLocalRef(jni, text);
    return (struct identity){.java_id = java_thread_id(jni, thread), .name = name};
}

jobjectArray java_all_threads(const struct java *java, JNIEnv *jni) {
    jobjectArray (*const all_threads)(JNIEnv *, jclass) =
        (jobjectArray(*)(JNIEnv *, jclass))dlsym(java->library, "JVM_GetAllThreads");
    jobjectArray threads = all_threads ? all_threads(jni, NULL) : NULL;
    (*jni)->ExceptionClear(jni);
    return threads;
}

static void visit_all(const struct java *java, JNIEnv *jni, void (*visit)(const struct identity *, void *),
                      void *context) {
    jobjectArray threads = java_all_threads(java, jni);
    for (jsize i = 0, count = threads ? (*jni)->GetArrayLength(jni, threads) : 0; i < count; i++) {
        jobject thread = (*jni)->GetObjectArrayElement(jni, threads, i);
        char name[THREAD_NAME_BYTES];
        struct identity identity = java_identify(jni, thread, name);
        identity.tid = java_thread_tid(java, jni, thread);
        if (identity.tid && identity.name)
            visit(&identity, context);
        (*jni)->DeleteLocalRef(jni, thread);
    }
    (*jni)->DeleteLocalRef(jni, threads);
}

void java_visit_threads(const struct java *java, void (*visit)(const struct identity *thread, void *context),
                        void *context) {
    const struct jni_scope scope = java_enter(java);
    if (scope.jni)
        visit_all(java, scope.jni, visit, context);
    java_leave(java, scope);
}

#include "jvm/whitebox.h"

#include "jvm/layout.h"
#include "jvm/own_class.h"

#include <string.h>

#define CLASS_NAME "sonde/Java/sun/hotspot/WhiteBox"
OWN_CLASS(define_whitebox, CLASS_NAME)

static struct whitebox *found;

/* JDK 8 has no 0 at the end of these names. */
static bool is_method(const JNINativeMethod *method, const char *name, const char *signature) {
    const size_t size = strlen(name);
    return strncmp(method->name, name, size) == 0 &&
           (!method->name[size] || strcmp(method->name + size, "0") == 0) &&
           strcmp(method->signature, signature) == 0;
}

static jint JNICALL note_methods(JNIEnv *jni, jclass owner, const JNINativeMethod *methods, jint count) {
    (void)jni, (void)owner;
#define NOTE(member, name, rest_of_signature)                                                                \
    if (is_method(method, name, "(Ljava/lang/reflect/Executable;" rest_of_signature))                        \
    found->member = (__typeof__(found->member))method->fnPtr
    for (const JNINativeMethod *method = methods; method < methods + count; method++) {
        NOTE(deoptimise, "deoptimizeMethod", "Z)I");
        NOTE(level, "getMethodCompilationLevel", "Z)I");
        NOTE(is_queued, "isMethodQueuedForCompilation", ")Z");
        NOTE(is_compilable, "isMethodCompilable", "IZ)Z");
    }
    return JNI_OK;
}

/* The JVM hands its functions to RegisterNatives, through the calling thread's own table of JNI functions.
 * With our table in its place, nothing is registered, so the program gains no access to them, and no warning
 * is printed. */
bool whitebox_open(struct whitebox *whitebox, const struct java *java, JNIEnv *jni, struct error *error) {
    *whitebox = (struct whitebox){0};
    jclass own = java_class_in(java, jni, NULL, CLASS_NAME);
    if (!own)
        own = define_whitebox(jni, NULL);
    jmethodID offer = own ? (*jni)->GetStaticMethodID(jni, own, "registerNatives", "()V") : NULL;
    bool *const enabled = flag_address(&java->vm.layout, "WhiteBoxAPI");
    if (offer && enabled) {
        const struct JNINativeInterface_ *const theirs = *jni;
        struct JNINativeInterface_ ours[2]; /* a later JDK's table is longer */
        peek_copy(ours, (uintptr_t)theirs, sizeof ours);
        ours->RegisterNatives = note_methods;
        const bool was_enabled = *enabled;
        found = whitebox;
        *jni = ours;
        *enabled = true;
        theirs->CallStaticVoidMethod(jni, own, offer);
        *enabled = was_enabled;
        *jni = theirs;
    }
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, own);
    return (whitebox->deoptimise && whitebox->level && whitebox->is_queued && whitebox->is_compilable) ||
           fail(error, "this JVM has no way to discard one method's code");
}

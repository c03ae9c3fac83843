#include "source/trace/old_objects.h"

#include "jvm/own_class.h"

OWN_CLASS(define_old_objects, "sonde/Java/OldObjects")

/* A JVM may have no Flight Recorder. */
bool old_objects_forbid_rewriting(const struct hotspot *vm, JNIEnv *jni) {
    static jclass type;
    if (!old_objects_can_forbid_rewriting(vm))
        return false;
    jclass defined =
        type || !(*jni)->FindClass(jni, "jdk/jfr/FlightRecorder") ? NULL : define_old_objects(jni, NULL);
    type = defined ? (*jni)->NewGlobalRef(jni, defined) : type;
    jmethodID ask = type ? (*jni)->GetStaticMethodID(jni, type, "haveStacks", "()Z") : NULL;
    const bool have_stacks = ask && (*jni)->CallStaticBooleanMethod(jni, type, ask);
    const bool is_unknown = ask && (*jni)->ExceptionCheck(jni);
    (*jni)->ExceptionClear(jni);
    return have_stacks || is_unknown;
}

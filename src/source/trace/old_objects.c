#include "source/trace/old_objects.h"

#include "jvm/own_class.h"

OWN_JFR_CLASS(old_objects_class, "sonde/Java/OldObjects")

bool old_objects_forbid_rewriting(const struct hotspot *vm, JNIEnv *jni) {
    if (!old_objects_can_forbid_rewriting(vm))
        return false;
    jclass type = old_objects_class(jni);
    jmethodID ask = type ? (*jni)->GetStaticMethodID(jni, type, "haveStacks", "()Z") : NULL;
    const bool have_stacks = ask && (*jni)->CallStaticBooleanMethod(jni, type, ask);
    const bool is_unknown = ask && (*jni)->ExceptionCheck(jni);
    (*jni)->ExceptionClear(jni);
    return have_stacks || is_unknown;
}

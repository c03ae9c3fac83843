/* The native half of JniFrames.java. Each call is followed by an addition, so that none is a tail call. */
#include "burn.h"

#include <jni.h>

namespace shapes {
template <typename T> struct Mill {
    OWN_FRAME static T grind(int millis, const char *) {
        return burn(millis);
    }
};
} // namespace shapes

extern "C" {
OWN_FRAME static jlong plain_middle(int millis) {
    return shapes::Mill<long>::grind(millis, "") + 1;
}

OWN_FRAME static jlong call_java(JNIEnv *jni, jclass type, int millis) {
    return jni->CallStaticLongMethod(type, jni->GetStaticMethodID(type, "calledBack", "(I)J"), millis) + 1;
}

JNIEXPORT jlong JNICALL Java_JniFrames_descend(JNIEnv *, jclass, jint millis) {
    return plain_middle(millis) + 1;
}

JNIEXPORT jlong JNICALL Java_JniFrames_callBack(JNIEnv *jni, jclass type, jint millis) {
    return call_java(jni, type, millis) + 1;
}
}

/* The native half of Traffic.java. */
#include "traffic.h"

#include <jni.h>

static jstring complaint(JNIEnv *jni, const char *wrong_or_null) {
    return wrong_or_null ? (*jni)->NewStringUTF(jni, wrong_or_null) : NULL;
}

JNIEXPORT jstring JNICALL Java_Traffic_allocate(JNIEnv *jni, jclass type, jlong seed) {
    (void)type;
    const char *wrong = allocate_blocks((uint64_t)seed);
    return complaint(jni, wrong ? wrong : map_pages((uint64_t)seed));
}

JNIEXPORT jstring JNICALL Java_Traffic_contend(JNIEnv *jni, jclass type) {
    (void)type;
    return complaint(jni, contend_for_locks());
}

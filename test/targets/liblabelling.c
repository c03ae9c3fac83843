/* Runs a Java task under a label that it sets from C. */
#include "../../include/sonde.h"

#include <dlfcn.h>
#include <jni.h>

JNIEXPORT void JNICALL Java_Labelled_withLabel(JNIEnv *jni, jclass type, jstring path, jobject task);
JNIEXPORT void JNICALL Java_Labelled_withLabel(JNIEnv *jni, jclass type, jstring path, jobject task) {
    (void)type;
    void *library = dlopen((*jni)->GetStringUTFChars(jni, path, NULL), RTLD_NOW);
    const sonde_scope scope = ((sonde_label_t)dlsym(library, "sonde_label"))("side", "c");
    (*jni)->CallVoidMethod(jni, task,
                           (*jni)->GetMethodID(jni, (*jni)->GetObjectClass(jni, task), "run", "()V"));
    ((sonde_label_end_t)dlsym(library, "sonde_label_end"))(scope);
}

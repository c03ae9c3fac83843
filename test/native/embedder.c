/* embedder LIBJVM CLASSPATH CLASS: works natively, then creates a JVM and calls that class's main. */
#include "targets/burn.h"

#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>

OWN_FRAME void before_the_jvm(void) {
    burn(100);
}

OWN_FRAME int host_java(const char *library, const char *class_path, const char *class_name) {
    void *handle = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
    __typeof__(JNI_CreateJavaVM) *create = handle ? dlsym(handle, "JNI_CreateJavaVM") : NULL;
    char path_option[4096];
    snprintf(path_option, sizeof path_option, "-Djava.class.path=%s", class_path);
    JavaVMOption options[] = {{path_option, NULL}, {"-XX:-UsePerfData", NULL}};
    JavaVM *machine;
    JNIEnv *jni;
    if (!create ||
        create(&machine, (void **)&jni, &(JavaVMInitArgs){JNI_VERSION_1_8, 2, options, JNI_FALSE}) != JNI_OK)
        return 1;
    jclass class = (*jni)->FindClass(jni, class_name);
    jmethodID method = class ? (*jni)->GetStaticMethodID(jni, class, "main", "([Ljava/lang/String;)V") : NULL;
    if (method)
        (*jni)->CallStaticVoidMethod(jni, class, method, NULL);
    return !method || (*jni)->ExceptionCheck(jni) || (*machine)->DestroyJavaVM(machine) != JNI_OK;
}

int main(int argc, char **argv) {
    before_the_jvm();
    const volatile int status = argc == 4 ? host_java(argv[1], argv[2], argv[3]) : 1;
    return status;
}

/* Uses async-profiler's C interface as its arguments say. It is C and C++, and with BY_DLOPEN it is not
 * linked. burn, nap       300 ms in a function of that name counter         checks the thread's sample
 * counter around each of those emit=N          emits N JFR events of the greatest size, after three odd ones
 *   bad-events      prints what bad events are told
 *   jvm             creates a JVM, which loads the class Embedded
 *   java            has that class call back into burn
 *   apart=COMMAND   executes it on a thread that the JVM does not know
 * Anything else is a command. Its answer or error is printed. */
#include "burn.h"

#include <asprof.h>
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef BY_DLOPEN
#define API(name) ((asprof_##name##_t)dlsym(dlopen(getenv("LIBRARY"), RTLD_NOW), "asprof_" #name))
#else
#define API(name) asprof_##name
#endif

#ifdef __cplusplus
#define FUNCTIONS(jni) (jni)->functions
#else
#define FUNCTIONS(jni) (*(jni))
#endif

static JNIEnv *java;

OWN_FRAME static int64_t native_burn(void) {
    return burn(300);
}

OWN_FRAME static int native_nap(void) {
    return usleep(300 * 1000) + 1;
}

static void print(const char *bytes, size_t size) {
    fwrite(bytes, 1, size, stdout);
}

static void report(asprof_error_t error) {
    if (API(error_str)(error))
        printf("error: %s\n", API(error_str)(error));
}

static void *execute(void *command) {
    report(API(execute)((const char *)command, print));
    return NULL;
}

static void check_counter(void) {
    const asprof_thread_local_data *data = API(get_thread_local_data)();
    const uint64_t start = (uint64_t)nanos_on(CLOCK_REALTIME), first = data->sample_counter;
    native_burn();
    const uint64_t busy = data->sample_counter;
    native_nap();
    const uint64_t idle = data->sample_counter;
    printf("counter first=%d busy=%d idle=%d same=%d\n", first != 0, busy > start,
           idle > busy && idle < (uint64_t)nanos_on(CLOCK_REALTIME), data == API(get_thread_local_data)());
}

static void emit(long count) {
    static uint8_t large[ASPROF_MAX_JFR_EVENT_LENGTH];
    const asprof_jfr_event_key odd = API(register_jfr_event)("odd \xc3\xa9"),
                               bulk = API(register_jfr_event)("bulk");
    report(API(emit_jfr_event)(odd, (const uint8_t *)"a\0\xff", 3));
    report(API(emit_jfr_event)(odd, NULL, 0));
    report(API(emit_jfr_event)(API(register_jfr_event)("odd \xc3\xa9"), (const uint8_t *)"z", 1));
    while (count--)
        report(API(emit_jfr_event)(bulk, large, sizeof large));
}

static void emit_bad_events(void) {
    static uint8_t large[ASPROF_MAX_JFR_EVENT_LENGTH + 1];
    const asprof_jfr_event_key key = API(register_jfr_event)("good");
    report(API(emit_jfr_event)(key, large, sizeof large));
    report(API(emit_jfr_event)(key + 1, large, 1));
    report(API(emit_jfr_event)(-1, large, 1));
    printf("%d %d\n", API(register_jfr_event)(NULL), API(register_jfr_event)(""));
}

static jlong JNICALL call_back(JNIEnv *jni, jclass type) {
    (void)jni, (void)type;
    return native_burn();
}

static void create_jvm(void) {
    typedef jint (*creator)(JavaVM **, JNIEnv **, JavaVMInitArgs *);
    JavaVMOption options[] = {{getenv("CLASS_PATH_OPTION"), NULL}, {(char *)"-XX:-UsePerfData", NULL}};
    JavaVMInitArgs arguments = {JNI_VERSION_1_6, 2, options, JNI_FALSE};
    JavaVM *machine;
    if (((creator)dlsym(dlopen(getenv("LIBJVM"), RTLD_NOW), "JNI_CreateJavaVM"))(&machine, &java, &arguments))
        exit(2);
}

static void call_java(void) {
    const JNINativeMethod method = {(char *)"callBack", (char *)"()J", (void *)call_back};
    jclass type = FUNCTIONS(java)->FindClass(java, "Embedded");
    FUNCTIONS(java)->RegisterNatives(java, type, &method, 1);
    FUNCTIONS(java)->CallStaticVoidMethod(java, type,
                                          FUNCTIONS(java)->GetStaticMethodID(java, type, "run", "()V"));
}

int main(int count, char **words) {
    API(init)();
    for (char **word = words + 1; word < words + count; word++) {
        pthread_t thread;
        if (strcmp(*word, "burn") == 0)
            native_burn();
        else if (strcmp(*word, "nap") == 0)
            native_nap();
        else if (strcmp(*word, "counter") == 0)
            check_counter();
        else if (strncmp(*word, "emit=", 5) == 0)
            emit(strtol(*word + 5, NULL, 10));
        else if (strcmp(*word, "bad-events") == 0)
            emit_bad_events();
        else if (strcmp(*word, "jvm") == 0)
            create_jvm();
        else if (strcmp(*word, "java") == 0)
            call_java();
        else if (strncmp(*word, "apart=", 6) != 0)
            execute(*word);
        else if (pthread_create(&thread, NULL, execute, *word + 6) == 0)
            pthread_join(thread, NULL);
    }
    return 0;
}

#include <jni.h>
#include <pthread.h>
#include <time.h>

JNIEXPORT void JNICALL Java_NativeDeadlock_lockTwice(JNIEnv *jni, jclass type, jboolean gives_up) {
    (void)jni, (void)type;
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec++;
    while ((gives_up ? pthread_mutex_timedlock(&mutex, &limit) : pthread_mutex_lock(&mutex)) == 0)
        continue;
}

/* The native half of SystemCalls.java. */
#include "burn.h"

#include <errno.h>
#include <jni.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

/* No signal cuts the populating of a mapping short. This one is all the zero page, so it needs no memory. */
static char *map_zeros(size_t bytes) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    char *zeros =
        mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | MAP_NORESERVE, -1, 0);
    if (zeros == MAP_FAILED)
        abort();
    return zeros;
}

JNIEXPORT jlong JNICALL Java_SystemCalls_populate(JNIEnv *jni, jclass type, jlong bytes) {
    (void)jni, (void)type;
    const int64_t start = thread_nanos();
    map_zeros((size_t)bytes);
    return thread_nanos() - start;
}

static int was_interrupted(int result) {
    return result < 0 && errno == EINTR;
}

/* SA_RESTART covers none of these. */
JNIEXPORT jint JNICALL Java_SystemCalls_countInterruptedWaits(JNIEnv *jni, jclass type, jint rounds) {
    (void)jni, (void)type;
    const int waiter = epoll_create1(0);
    int count = 0;
    for (int i = 0; i < rounds; i++) {
        burn(1);
        count += was_interrupted(poll(NULL, 0, 1));
        count += was_interrupted(nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL));
        count += was_interrupted(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 100}));
        count += was_interrupted(epoll_wait(waiter, &(struct epoll_event){0}, 1, 1));
    }
    close(waiter);
    return count;
}

/* The child leaves by exit, which runs every library's destructors. Returns its wait status. */
JNIEXPORT jint JNICALL Java_SystemCalls_forkAndExit(JNIEnv *jni, jclass type) {
    (void)jni, (void)type;
    const pid_t child = fork();
    if (child == 0) {
        burn(10);
        exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

/* The kernel copies the page tables only of a mapping that has been written to. */
JNIEXPORT void JNICALL Java_SystemCalls_grow(JNIEnv *jni, jclass type, jlong bytes) {
    (void)jni, (void)type;
    char *zeros = map_zeros((size_t)bytes);
    if (mprotect(zeros, (size_t)bytes, PROT_READ | PROT_WRITE) != 0)
        abort();
    *zeros = 1;
}

/* The CPU time of the call. */
JNIEXPORT jlong JNICALL Java_SystemCalls_timeFork(JNIEnv *jni, jclass type, jboolean blocks_signals) {
    (void)jni, (void)type;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, blocks_signals ? &all : NULL, &before);
    const int64_t start = thread_nanos();
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    const int64_t taken = thread_nanos() - start;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (child < 0 || waitpid(child, NULL, 0) != child)
        abort();
    return taken;
}

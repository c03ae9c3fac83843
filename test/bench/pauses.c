/* The native half of Pauses.java. */
#include <fcntl.h>
#include <jni.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Takes the locks that a profiler shares with the application: those of the address space and of the table of
 * descriptors. Gives the nanoseconds for which this thread has waited for a processor. */
JNIEXPORT jlong JNICALL Java_Pauses_probe(JNIEnv *jni, jclass type) {
    (void)jni, (void)type;
    volatile char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    char text[96] = "", *second;
    if (page == MAP_FAILED || fd < 0 || read(fd, text, sizeof text - 1) <= 0)
        abort();
    close(fd);
    *page = 1;
    munmap((void *)page, 1);
    (void)!strtoll(text, &second, 10);
    return strtoll(second, NULL, 10);
}

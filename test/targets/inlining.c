/* Spends its time in an inlined function: as a program for a moment, and as a preloaded library on a thread
 * of its own. names.bats builds it, and finds the lines by their comments. */
#include "burn.h"

#include <pthread.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void inner(void) {
    for (int i = 0; i < 2000000; i++)
        __asm__ volatile("nop"); /* the loop */
}

OWN_FRAME static void outer(int64_t nanos) {
    while (thread_nanos() < nanos)
        inner(); /* the call */
}

#ifdef LIBRARY
static void *spin(void *unused) {
    outer(INT64_MAX);
    return unused;
}

__attribute__((constructor)) static void begin(void) {
    pthread_create(&(pthread_t){0}, NULL, spin, NULL);
}
#else
/* Given a file, it deletes that first. */
int main(int count, char **arguments) {
    if (count > 1 && unlink(arguments[1]) != 0)
        return 1;
    outer(thread_nanos_after(300));
    return 0;
}
#endif

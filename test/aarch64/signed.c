/* main, foo and bar, each of which signs its return address. With an argument, a thread runs them instead. */
#include "targets/burn.h"

#include <pthread.h>
#include <stddef.h>

OWN_FRAME static void bar(void) {
    for (int i = 0; i < 1000000; i++)
        __asm__ volatile("");
}

OWN_FRAME static void *foo(void *unused) {
    for (const int64_t end = thread_nanos_after(250); thread_nanos() < end;)
        bar();
    return unused;
}

int main(int argc, char **argv) {
    (void)argv;
    pthread_t thread;
    if (argc > 1)
        return pthread_create(&thread, NULL, foo, NULL) || pthread_join(thread, NULL);
    return foo(NULL) != NULL;
}

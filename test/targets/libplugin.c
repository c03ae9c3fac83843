/* A library to load and unload. It imports pthread_create, so the profiler patches it. */
#include "burn.h"

#include <pthread.h>

static void *plugin_thread(void *unused) {
    return unused;
}

void plugin_work(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, plugin_thread, NULL) == 0)
        pthread_join(thread, NULL);
    for (int i = 0; i < 200000; i++)
        __asm__ volatile("");
}

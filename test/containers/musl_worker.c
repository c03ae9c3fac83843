/* Burns 300 ms in each of two threads, and prints what they really used, in milliseconds. */
#include "targets/burn.h"

#include <pthread.h>
#include <stdio.h>

static int64_t used_in_thread;

OWN_FRAME static int64_t leaf(void) {
    return burn(300);
}

OWN_FRAME static void *in_thread(void *unused) {
    used_in_thread = leaf();
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    const int64_t used = leaf();
    pthread_join(thread, NULL);
    printf("%d %d\n", (int)(used / 1000000), (int)(used_in_thread / 1000000));
}

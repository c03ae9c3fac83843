/* shapes STEP...: each step is a word, or a word and a number of milliseconds.
 *   all, or a name from shapes.h    that work
 *   leaf, deep                      work 2 or 1,000 frames down
 *   threads                         "heavy" works three times as long as "light", while "sleeper" sleeps
 *   cue                             prints "ready", and waits for a file named go
 *   sleep, kernel                   sleeps; reads /dev/urandom */
#include "native/shapes.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int thread_millis;
static pthread_barrier_t cue_given;

static void await_cue(void) {
    puts("ready");
    fflush(stdout);
    while (access("go", F_OK) != 0)
        usleep(5000);
}

extern "C" OWN_FRAME void *worker(void *argument) {
    const char *name = (const char *)argument;
    pthread_setname_np(pthread_self(), name);
    printf("fact %s %d\n", name, gettid());
    pthread_barrier_wait(&cue_given);
    pthread_barrier_wait(&cue_given);
    if (strcmp(name, "sleeper") == 0)
        usleep(1000 * (useconds_t)thread_millis);
    else
        leaf(strcmp(name, "heavy") == 0 ? 3 * thread_millis : thread_millis);
    return NULL;
}

static void run_threads(int millis, bool cued) {
    static const char *const names[] = {"heavy", "light", "sleeper"};
    pthread_t threads[3];
    thread_millis = millis;
    pthread_barrier_init(&cue_given, NULL, 4);
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, worker, (void *)names[i]);
    pthread_barrier_wait(&cue_given);
    if (cued)
        await_cue();
    pthread_barrier_wait(&cue_given);
    for (const pthread_t thread : threads)
        pthread_join(thread, NULL);
}

extern "C" OWN_FRAME void in_kernel(int millis) {
    static char bytes[1 << 16];
    const int fd = open("/dev/urandom", O_RDONLY);
    REPEAT_FOR(millis, 4) sink = read(fd, bytes, sizeof bytes);
    close(fd);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const std::string step = argv[i];
        const int millis = step == "cue" ? 0 : (int)strtol(argv[++i], NULL, 10);
        for (const auto &shape : shapes)
            if (step == "all" || step == shape.name)
                shape.work(millis);
        if (step == "cue")
            await_cue();
        else if (step == "leaf" || step == "deep")
            descend(step == "leaf" ? 1 : 1000, millis);
        else if (step == "threads" || step == "cued-threads")
            run_threads(millis, step != "threads");
        else if (step == "sleep")
            usleep(1000 * (useconds_t)millis);
        else if (step == "kernel")
            in_kernel(millis);
    }
    printf("fact cpu %lld\n", (long long)nanos_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}

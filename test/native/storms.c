/* storms LIBRARY MILLIS: threads fork, vfork, exec, spawn, start threads, and open and close the library, all
 * at once and as fast as they can. Prints how often each went right, and fails at the first that does not. */
#include "targets/burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_STATUS = 7 };
static const char *library;
static char *child_words[] = {"/proc/self/exe", NULL};
static int64_t end;

static bool exited_well(pid_t child) {
    int status = 0;
    const bool well = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
                      WEXITSTATUS(status) == CHILD_STATUS;
    if (!well)
        fprintf(stderr, "child %d has status %#x\n", child, status);
    return well;
}

static bool forks(void) {
    const pid_t child = fork();
    if (child == 0)
        _exit(CHILD_STATUS);
    return exited_well(child);
}

static bool execs(void) {
    const pid_t child = fork();
    if (child == 0) {
        execv(*child_words, child_words);
        _exit(1);
    }
    return exited_well(child);
}

/* With no agent in the new program, a sample that outlived the exec would end it. */
static bool execs_bare(void) {
    const pid_t child = fork();
    if (child == 0) {
        execle(*child_words, *child_words, (char *)NULL, (char *[]){NULL});
        _exit(1);
    }
    return exited_well(child);
}

static bool vforks(void) {
    const pid_t child = vfork(); /* NOLINT: it is what is tested */
    if (child == 0) {
        execv(*child_words, child_words);
        _exit(1);
    }
    return exited_well(child);
}

static bool spawns(void) {
    pid_t child;
    return posix_spawn(&child, *child_words, NULL, NULL, child_words, environ) == 0 && exited_well(child);
}

static bool opens(void) {
    void *handle = dlopen(library, RTLD_NOW);
    return handle && dlclose(handle) == 0;
}

static void *nothing(void *argument) {
    return argument;
}

static bool threads(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0;
}

struct storm {
    const char *name;
    bool (*once)(void);
    pthread_t thread;
};

OWN_FRAME void *rage(void *argument) {
    const struct storm *storm = argument;
    long rounds = 0;
    for (; rounds < 10 || nanos_on(CLOCK_MONOTONIC) < end; rounds++) {
        if (!storm->once()) {
            fprintf(stderr, "%s failed\n", storm->name);
            exit(1);
        }
    }
    printf("fact %s %ld\n", storm->name, rounds);
    return NULL;
}

int main(int argc, char **argv) {
#define STORM(name)                                                                                          \
    { #name, name, 0 }
    struct storm storms[] = {STORM(forks),  STORM(execs), STORM(execs_bare), STORM(vforks),
                             STORM(spawns), STORM(opens), STORM(threads)};
    if (argc < 3)
        return CHILD_STATUS;
    library = argv[1];
    end = nanos_on(CLOCK_MONOTONIC) + strtol(argv[2], NULL, 10) * 1000000;
    for (size_t i = 0; i < sizeof storms / sizeof *storms; i++)
        pthread_create(&storms[i].thread, NULL, rage, &storms[i]);
    for (size_t i = 0; i < sizeof storms / sizeof *storms; i++)
        pthread_join(storms[i].thread, NULL);
    return 0;
}

/* libraries COUNT: linked with that many libraries, each with a function work_N. It prints when main began,
 * works in each for a second in all, and prints its resident memory. */
#include "targets/burn.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    printf("began %lld\n", (long long)nanos_on(CLOCK_MONOTONIC));
    const int count = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "work_%d", i);
        int (*const work)(int) = (int (*)(int))dlsym(RTLD_DEFAULT, name);
        for (const int64_t end = thread_nanos_after(1000 / count); thread_nanos() < end;)
            work(100000);
    }
    char line[256];
    for (FILE *status = fopen("/proc/self/status", "re"); status && fgets(line, sizeof line, status);)
        fputs(line, stdout);
    return 0;
}

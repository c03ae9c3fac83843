/* Work that repeats exactly: 40% of each cycle in first, and the rest in second.
 *   periodic [cued] KIND CYCLE TOTAL
 *   cpu     spins, for microseconds of its CPU time
 *   spin    spins, for microseconds on the wall
 *   sleep   sleeps likewise
 *   calls   calls known_function so many times
 *   bursts  spins, and sleeps for as long in rest after each cycle
 * It reports what each function took, in the same measure. */
#include "targets/burn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static enum { CPU, SPIN, SLEEP, CALLS, BURSTS } kind;
static int64_t calls;

OWN_FRAME void known_function(void) {
    calls++;
}

static inline __attribute__((always_inline)) int64_t now(void) {
    return kind == CALLS ? calls : nanos_on(kind == CPU ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
}

/* Each reading of the thread's own clock invites the scheduler to switch threads. */
static inline __attribute__((always_inline)) void spin(int64_t nanos) {
    for (const int64_t end = nanos_on(CLOCK_MONOTONIC) + nanos; nanos_on(CLOCK_MONOTONIC) < end;) {
    }
}

static inline __attribute__((always_inline)) int64_t go_on_until(int64_t end, int sleeps) {
    const int64_t start = now();
    int64_t time = start;
    for (; time < end; time = now()) {
        if (sleeps)
            nanosleep(&(struct timespec){(end - time) / 1000000000, (end - time) % 1000000000}, NULL);
        else if (kind == CALLS)
            known_function();
        else
            spin(end - time);
    }
    return time - start;
}

OWN_FRAME static int64_t first(int64_t end) {
    return go_on_until(end, kind == SLEEP);
}

OWN_FRAME static int64_t second(int64_t end) {
    return go_on_until(end, kind == SLEEP);
}

OWN_FRAME static int64_t rest(int64_t end) {
    return go_on_until(end, 1);
}

int main(int count, char **words) {
    static const char *const kinds[] = {"cpu", "spin", "sleep", "calls", "bursts"};
    if (count == 5) {
        puts("ready");
        fflush(stdout);
        while (access("go", F_OK) != 0)
            usleep(10000);
        words++;
    }
    while (strcmp(words[1], kinds[kind]) != 0)
        kind++;
    const int64_t unit = kind == CALLS ? 1 : 1000, cycle = atol(words[2]) * unit,
                  end = now() + atol(words[3]) * unit;
    long long in_first = 0, in_second = 0, in_rest = 0;
    for (int64_t start = now(); start < end; start = kind == BURSTS ? now() : start + cycle) {
        in_first += first(start + cycle * 2 / 5);
        in_second += second(start + cycle);
        in_rest += kind == BURSTS ? rest(now() + cycle) : 0;
    }
    printf("fact first %lld\nfact second %lld\nfact rest %lld\n", in_first, in_second, in_rest);
    return 0;
}

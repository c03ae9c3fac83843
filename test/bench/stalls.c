/* stalls DEPTH SECONDS: Stalls.java for native code. */
#include "targets/burn.h"

#include <stdio.h>
#include <stdlib.h>

/* Longer than a turn of the loop, and shorter than losing the processor to another thread. */
enum { SHORTEST = 1000, LONGEST = 1000000 };

static uint64_t chance = 1;
static int64_t stalled;

static OWN_FRAME int watch(void) {
    int64_t last = nanos_on(CLOCK_MONOTONIC);
    for (const int64_t end = last + 1000000; last < end;) {
        const int64_t now = nanos_on(CLOCK_MONOTONIC);
        stalled += now - last > SHORTEST && now - last < LONGEST ? now - last : 0;
        last = now;
    }
    return 0;
}

static int north(int depth), east(int depth), south(int depth), west(int depth);

#define TURN(name, left, right)                                                                              \
    static OWN_FRAME int name(int depth) {                                                                   \
        chance = chance * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);                     \
        const volatile int result = depth == 0     ? watch()                                                 \
                                    : chance >> 63 ? left(depth - 1)                                         \
                                                   : right(depth - 1);                                       \
        return result;                                                                                       \
    }

TURN(north, east, south)
TURN(east, south, west)
TURN(south, west, north)
TURN(west, north, east)

int main(int argc, char **argv) {
    if (argc != 3)
        return 1;
    for (const int64_t end = nanos_on(CLOCK_MONOTONIC) + strtol(argv[2], NULL, 10) * 1000000000;
         nanos_on(CLOCK_MONOTONIC) < end;)
        north((int)strtol(argv[1], NULL, 10));
    printf("stalled %lld\n", (long long)stalled);
    return 0;
}

#include "base/ticks.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct tick_clock tick_clock = {.scale = UINT64_C(1) << 32};

struct reading {
    uint64_t ticks, time;
};
static struct reading last;

/* Takes the best of a few tries, since the thread may be interrupted between reading the two clocks. */
static struct reading read_both(void) {
    enum { TRIES = 4 };
    struct reading best = {0};
    for (uint64_t tries = 0, shortest = UINT64_MAX; tries < TRIES; tries++) {
        const uint64_t before = ticks_now(), time = clock_now(), gap = ticks_now() - before;
        if (gap < shortest) {
            shortest = gap;
            best = (struct reading){before + gap / 2, time};
        }
    }
    return best;
}

static uint64_t scale_between(struct reading from, struct reading to) {
    return to.ticks > from.ticks
               ? (uint64_t)(((__uint128_t)(to.time - from.time) << 32) / (to.ticks - from.ticks))
               : 0;
}

static bool kernel_uses_counter(void) {
    char name[8] = "";
    const int fd =
        open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool uses = read(fd, name, sizeof name - 1) > 0 && strcmp(name, "tsc\n") == 0;
    close(fd);
    return uses;
}

void ticks_init(void) {
    tick_clock.by_counter = kernel_uses_counter();
    if (!tick_clock.by_counter)
        return;
    const struct reading first = read_both();
    do
        last = read_both();
    while (last.time - first.time < 100 * MICROSECOND);
    tick_clock.scale = scale_between(first, last);
}

/* A scale that is far off comes from a machine that was suspended meanwhile. */
void ticks_calibrate(void) {
    enum { MAX_CHANGE_DIVISOR = 100 }; /* 1% */
    if (!tick_clock.by_counter || clock_now() - last.time < 50 * MILLISECOND)
        return;
    const struct reading now = read_both();
    const uint64_t scale = scale_between(last, now), before = tick_clock.scale;
    if ((scale > before ? scale - before : before - scale) < before / MAX_CHANGE_DIVISOR)
        tick_clock.scale = scale;
    last = now;
}

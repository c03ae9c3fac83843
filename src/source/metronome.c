#include "source/metronome.h"

#include "base/clock.h"
#include "sigsafe/chance.h"

enum { REST_FACTOR = 3 };

uint64_t metronome_period(uint64_t asked) {
    return asked > MILLISECOND ? asked : MILLISECOND;
}

struct metronome metronome_new(uint64_t period) {
    const uint64_t now = clock_now();
    return (struct metronome){.period = period, .start = now, .counted_until = now};
}

uint64_t metronome_take_rest(struct metronome *metronome) {
    const uint64_t before = metronome->counted_until;
    metronome->counted_until = clock_now();
    return metronome->counted_until - before;
}

/* A tick belongs to the period in which it falls. The first eighth has none, which keeps an early call out.
 */
struct span metronome_tick(struct metronome *metronome) {
    const uint64_t periods = (clock_now() - metronome->start + metronome->period * 7 / 8) / metronome->period;
    const uint64_t count = periods - metronome->periods;
    metronome->periods = periods;
    metronome->ticks += count > 0;
    return (struct span){count, count ? metronome_take_rest(metronome) : 0};
}

/* At random in the middle half of the next period, or a program with the same period would always be seen at
 * one point of its cycle. */
uint64_t metronome_next(const struct metronome *metronome, uint64_t cpu_used) {
    const uint64_t period = metronome->period, rested = clock_now() + REST_FACTOR * cpu_used;
    const uint64_t due =
        metronome->start + metronome->periods * period + period / 4 + chance_below(period / 2);
    return due > rested ? due : rested;
}

#include "source/ticker.h"

#include "base/clock.h"
#include "sigsafe/random.h"

enum { REST_FACTOR = 3 };
#define LONGEST_WAKING (100 * MICROSECOND)

uint64_t ticker_period(uint64_t asked) {
    return asked > MILLISECOND ? asked : MILLISECOND;
}

struct ticker ticker_new(uint64_t period) {
    const uint64_t now = clock_now();
    return (struct ticker){.period = period, .start = now, .due = now + random_below(period)};
}

/* A tick that stood for the time since the last one would weigh more at the end of a period than at its
 * start. */
struct span ticker_tick(struct ticker *ticker) {
    const uint64_t now = clock_now(), before = ticker->periods;
    ticker->was_late = now > ticker->due + LONGEST_WAKING;
    while (ticker->due <= now) {
        ticker->periods++;
        ticker->due = ticker_counted_until(ticker) + random_below(ticker->period);
    }
    const uint64_t count = ticker->periods - before;
    ticker->ticks += count > 0;
    return (struct span){count, count * ticker->period};
}

uint64_t ticker_next(const struct ticker *ticker, uint64_t cpu_used) {
    const uint64_t rested = clock_now() + REST_FACTOR * cpu_used;
    return ticker->due > rested ? ticker->due : rested;
}

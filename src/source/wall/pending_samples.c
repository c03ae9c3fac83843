#include "source/wall/pending_samples.h"

#include <stdatomic.h>

enum { SAMPLE_BITS = 40, EXTRA_PLACES = 3, STACKS_AWAITED = 8 };
#define ONE_PLACE (UINT64_C(1) << SAMPLE_BITS)

void pending_samples_add(struct pending_samples *pending, uint64_t samples, bool has_moved) {
    uint64_t packed = pending->packed;
    while (samples &&
           !atomic_compare_exchange_weak(&pending->packed, &packed,
                                         packed + samples + (has_moved || !packed ? ONE_PLACE : 0))) {
    }
}

static uint64_t take(struct pending_samples *pending, uint64_t most, uint64_t kept) {
    uint64_t packed = pending->packed, places, samples;
    do {
        const uint64_t all = packed / ONE_PLACE;
        if (all <= kept)
            return 0;
        places = all - kept < most ? all - kept : most;
        samples = packed % ONE_PLACE * places / all;
    } while (!atomic_compare_exchange_weak(&pending->packed, &packed, packed - places * ONE_PLACE - samples));
    return samples;
}

uint64_t pending_samples_take(struct pending_samples *pending, uint64_t places) {
    return take(pending, places, 0);
}

uint64_t pending_samples_trim(struct pending_samples *pending, uint64_t places) {
    return take(pending, UINT64_MAX, places);
}

/* On busy processors, a thread is found at several places between two stacks. */
struct pending_limits pending_samples_limits(uint64_t gap, uint64_t wall_period) {
    const uint64_t per_stack = gap / wall_period + EXTRA_PLACES;
    return (struct pending_limits){per_stack, STACKS_AWAITED * per_stack};
}

/* A thread that seems to work may be waiting for a processor. The floor keeps that from hiding later work. */
uint64_t unseen_work_claim(struct unseen_work *unseen, const struct ticker *ticker, uint64_t samples,
                           uint64_t cpu_used, bool seen_working) {
    enum { PERIODS_REMEMBERED = 8 };
    const int64_t period = (int64_t)ticker->period, floor = -PERIODS_REMEMBERED * period;
    unseen->time += (int64_t)cpu_used;
    const uint64_t uncounted = unseen->time > 0 ? (uint64_t)(unseen->time / period) : 0,
                   missed = seen_working || !ticker->was_late ? 0
                            : uncounted < samples             ? uncounted
                                                              : samples,
                   could_cover = (cpu_used + ticker->period - 1) / ticker->period;
    unseen->time -= (int64_t)(!seen_working           ? missed
                              : samples < could_cover ? samples
                                                      : could_cover) *
                    period;
    unseen->time = unseen->time > floor ? unseen->time : floor;
    return missed;
}

#include "source/alloc/alloc.h"

#include "sigsafe/random.h"

#include <stdbool.h>
#include <stdio.h>

static bool has_sampler(const struct java *java) {
    return java->vm.layout.release >= 11;
}

static bool uses_sampler(const struct java *java, const struct sampling_settings *settings) {
    return has_sampler(java) && !settings->by_tlab;
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    const bool with_live =
        settings->events[EVENT_LIVE].is_wanted && (uses_sampler(java, settings) || !settings->everything);
    return (settings->events[EVENT_ALLOC].is_wanted ? EVENT_BIT(EVENT_ALLOC) : 0) |
           (with_live ? EVENT_BIT(EVENT_LIVE) : 0);
}

static bool check(const struct java *java, const struct sampling_settings *settings, struct source_info *info,
                  struct error *error) {
    enum { SAMPLER_DEFAULT = (512 << 10) - 1 };
    const uint64_t interval = settings->events[EVENT_ALLOC].interval || settings->by_tlab
                                  ? settings->events[EVENT_ALLOC].interval
                                  : SAMPLER_DEFAULT;
    *info = (struct source_info){.engine = uses_sampler(java, settings) ? "heap_sampler" : "tlab",
                                 .asked_interval = interval,
                                 .interval = interval};
    if (uses_sampler(java, settings))
        return true;
    if (settings->events[EVENT_LIVE].is_wanted && !settings->everything)
        return fail(error, "live needs JDK 11 or later, whose sampler hands over the objects; use -e alloc");
    if (settings->events[EVENT_LIVE].is_wanted)
        snprintf(info->choice, sizeof info->choice,
                 "Live objects are left out: they need the sampler of JDK 11 or later");
    return tlab_trap_check(&java->vm, info, error);
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    return uses_sampler(java, &recorder->settings) ? heap_sampler_start(java, recorder, info, error)
                                                   : tlab_trap_start(java, recorder, info, error);
}

const struct source_kind alloc_source = {events, check, start};

/* e^x - 1, for x from 0 to 64. The agent does not link libm. */
static double exp_minus_one(double x) {
    enum { HALVINGS = 12 };
    const double small = x / (1 << HALVINGS);
    double result = small * (1 + small / 2 * (1 + small / 3 * (1 + small / 4)));
    for (unsigned i = 0; i < HALVINGS; i++)
        result *= result + 2;
    return result;
}

uint64_t weight_of_sample(uint64_t size, uint64_t interval) {
    const bool may_be_missed = size && size < 64 * interval;
    return size +
           (may_be_missed ? (uint64_t)((double)size / exp_minus_one((double)size / (double)interval)) : 0);
}

/* For x from 1 to 2, by the series of atanh. */
static double logarithm(double x) {
    const double t = (x - 1) / (x + 1), square = t * t;
    return 2 * t * (1 + square * (1.0 / 3 + square * (1.0 / 5 + square * (1.0 / 7 + square / 9))));
}

uint64_t weight_draw_gap(uint64_t interval) {
    enum { BITS = 40 };
    const double log_of_two = 0.693147180559945;
    const uint64_t drawn = 1 + random_below((UINT64_C(1) << BITS) - 1);
    const int exponent = 63 - __builtin_clzll(drawn);
    return (uint64_t)((double)interval * ((BITS - exponent) * log_of_two -
                                          logarithm((double)drawn / (double)(UINT64_C(1) << exponent))));
}

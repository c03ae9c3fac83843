#include "source/alloc/alloc.h"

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

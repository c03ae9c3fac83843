#include "profile/growing.h"

#include <stdlib.h>

bool growing_build(struct calltree *tree, const struct profile *profile, uint32_t event,
                   const struct report_settings *settings) {
    *tree = (struct calltree){0};
    const uint64_t quarter = profile->times.duration / 4, last_quarter = times_end(profile->times) - quarter;
    struct profile view = *profile;
    view.samples.items = calloc(profile->samples.count + 1UL, sizeof *view.samples.items);
    if (!view.samples.items)
        return false;
    /* The call tree adds up a count and a value, so each of them carries the gain of one quarter. */
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        struct sample sample = profile->samples.items[i];
        sample.count = sample.time && sample.time >= last_quarter - quarter && sample.time < last_quarter
                           ? sample.value
                           : 0;
        sample.value = sample.time >= last_quarter ? sample.value : 0;
        view.samples.items[i] = sample;
    }
    const bool built = calltree_build(tree, &view, event, settings, FROM_ROOTS);
    free(view.samples.items);
    for (uint32_t i = 0; built && i < tree->calls.count; i++) {
        struct call *call = &tree->calls.items[i];
        const uint64_t both = call->count + call->value;
        call->value = call->count < call->value ? call->count : call->value;
        call->count = both;
    }
    return built;
}

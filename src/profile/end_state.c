#include "profile/end_state.h"

#include "profile/calls.h"

static bool shows_growth(const struct profile *profile) {
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile_event_type(profile, i)->shows_growth)
            return true;
    return false;
}

bool profile_has_end_state(const struct profile *profile) {
    return shows_growth(profile) || profile->durations.count;
}

void profile_drop_end_state(struct profile *earlier, const struct profile *later) {
    if (shows_growth(later))
        profile_drop_snapshots(earlier);
    if (earlier->durations.count)
        profile_drop_unfinished_calls(earlier);
}

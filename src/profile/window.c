#include "profile/window.h"

/* The process's CPU time is known for whole slices only, so the samples say how much of it is left. */
bool window_add_slice(struct merger *merger, struct profile *slice, uint64_t from, bool is_newest) {
    uint32_t kept = 0;
    uint64_t cpu_dropped = 0;
    for (uint32_t i = 0; i < slice->samples.count; i++) {
        const struct sample sample = slice->samples.items[i];
        if (profile_event_type(slice, sample.event)->is_snapshot ? is_newest
                                                                 : !sample.time || sample.time >= from)
            slice->samples.items[kept++] = sample;
        else if (profile_event_id(slice, sample.event) == EVENT_CPU)
            cpu_dropped += sample.value;
    }
    slice->samples.count = kept;
    profile_cut_intervals_and_series(slice, from, UINT64_MAX);
    struct profile_times *times = &slice->times;
    const uint64_t cut = from > times->start ? from - times->start : 0;
    if (cut && slice->durations.count)
        profile_add_note(slice, "The counts and percentiles of calls reach back up to a quarter of the "
                                "window further than the samples");
    times->start += cut;
    const uint64_t cut_of_stop = cut < times->stopped ? cut : times->stopped;
    times->stopped -= cut_of_stop;
    times->duration -= cut - cut_of_stop < times->duration ? cut - cut_of_stop : times->duration;
    times->cpu -= cpu_dropped < times->cpu ? cpu_dropped : times->cpu;
    return profile_merge(merger, slice);
}

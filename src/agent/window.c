#include "agent/window.h"

#include "agent/session_profile.h"
#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void window_advance(struct session *session) {
    const uint64_t window = session->settings.window;
    if (!window || session_times(session).duration < window / EARLIER_SLICES)
        return;
    struct error ignored;
    struct session *past = session_split(session, &ignored), *oldest = past;
    if (!past)
        return;
    session->earlier = past;
    for (unsigned slices = 1; slices < EARLIER_SLICES && oldest->earlier; slices++)
        oldest = oldest->earlier;
    session_free(oldest->earlier);
    oldest->earlier = NULL;
}

static bool is_of(const struct profile *profile, const struct sample *sample, const char *event) {
    return strcmp(profile_text(profile, profile->events.items[sample->event].name), event) == 0;
}

/* The process's CPU time is known for whole slices only, so the samples say how much of it is left. Nobody
 * follows an earlier slice's objects, so they cannot be called live. */
static void trim(struct profile *slice, uint64_t from, bool is_earlier) {
    uint32_t kept = 0;
    uint64_t cpu_dropped = 0;
    for (uint32_t i = 0; i < slice->samples.count; i++) {
        const struct sample sample = slice->samples.items[i];
        if (sample.time ? sample.time >= from : !is_earlier || !is_of(slice, &sample, EVENT_NAME_LIVE))
            slice->samples.items[kept++] = sample;
        else if (is_of(slice, &sample, EVENT_NAME_CPU))
            cpu_dropped += sample.value;
    }
    slice->samples.count = kept;
    struct profile_times *times = &slice->times;
    const uint64_t cut = from > times->start ? from - times->start : 0;
    times->start += cut;
    times->duration -= cut < times->duration ? cut : times->duration;
    times->cpu -= cpu_dropped < times->cpu ? cpu_dropped : times->cpu;
}

static bool add_slices(struct merger *merger, struct session *newest, uint64_t from, struct error *error) {
    bool added = true;
    for (struct session *slice = newest; added && slice && session_end(slice) > from;
         slice = slice->earlier) {
        struct profile *profile = session_profile(slice, error);
        if (profile)
            trim(profile, from, slice != newest);
        added = profile && (profile_merge(merger, profile) || fail_memory(error));
        profile_free(profile);
    }
    return added;
}

struct profile *window_profile(struct session *session, struct error *error) {
    const uint64_t window = session->settings.window;
    if (!window && !session->earlier)
        return session_profile(session, error);
    struct merger merger = {.profile = profile_new()};
    const bool whole = merger.profile
                           ? add_slices(&merger, session, window ? session_end(session) - window : 0, error)
                           : fail_memory(error);
    merger_clear(&merger);
    if (!whole) {
        profile_free(merger.profile);
        return NULL;
    }
    char note[96];
    snprintf(note, sizeof note, "The live objects are only those made in the last %" PRIu64 " s",
             session_times(session).duration / SECOND + 1);
    if (session->earlier && session->events & 1U << EVENT_LIVE)
        profile_add_note(merger.profile, note);
    return merger.profile;
}

#include "agent/session_profile.h"

#include "profile/window.h"
#include "source/read_labels.h"
#include "source/thread_names.h"

#include <inttypes.h>

void session_add_notes(const struct session *session, struct profile *profile) {
    for (unsigned i = 0; i < SOURCE_KINDS; i++) {
        profile_add_note(profile, session->infos[i].choice);
        profile_add_note(profile, session->infos[i].shortfall);
    }
    profile_add_note(profile, session->java->note);
    profile_add_note(profile, session->recompiled);
    profile_add_note(profile, dropped_labels_note());
    profile_add_note(profile, session->note ? session->note : "");
    profile_add_fact(profile, FACT_JVM, session->java->vm.description);
}

static struct profile *profile_of_one(const struct session *session, const struct segment *segment,
                                      struct error *error) {
    if (session->settings.by_thread) {
        peek_guard_acquire();
        thread_names_refresh(session->java, segment->recording->store, false);
        peek_guard_release();
    }
    struct profile *profile = profile_new();
    if (profile)
        session_add_notes(session, profile);
    if (profile && segment_fill_profile(segment, &session->description, profile))
        return profile;
    profile_free(profile);
    fail_memory(error);
    return NULL;
}

static uint64_t end_of(const struct segment *segment) {
    return segment->epoch + segment->latest.wall;
}

static bool add_slices(struct merger *merger, const struct session *session, const struct segment *newest,
                       struct error *error) {
    const uint64_t from = session->settings.window ? end_of(newest) - session->settings.window : 0;
    bool added = true;
    for (const struct segment *slice = newest; added && slice && end_of(slice) > from;
         slice = slice->earlier) {
        struct profile *profile = profile_of_one(session, slice, error);
        added = profile && (window_add_slice(merger, profile, from, slice == newest) || fail_memory(error));
        profile_free(profile);
    }
    return added;
}

struct profile *session_profile(struct session *session, struct segment *segment, struct error *error) {
    if (segment == session->segment)
        session_flush(session);
    if (!session->settings.window && !segment->earlier)
        return profile_of_one(session, segment, error);
    struct merger merger = {.profile = profile_new()};
    const bool whole = merger.profile ? add_slices(&merger, session, segment, error) : fail_memory(error);
    merger_finish(&merger);
    if (!whole) {
        profile_free(merger.profile);
        return NULL;
    }
    char note[96];
    snprintf(note, sizeof note, "The live objects are only those made in the last %" PRIu64 " s",
             segment->used.wall / SECOND + 1);
    if (segment->earlier && session->events & EVENT_BIT(EVENT_LIVE))
        profile_add_note(merger.profile, note);
    return merger.profile;
}

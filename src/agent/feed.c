#include "agent/feed.h"

#include "agent/session_profile.h"
#include "resolve/raw_names.h"

#include <stdlib.h>

struct feed {
    const struct session *session;
    struct segment *segment;
    struct sink *sink;
    bool wants_lines, has_passed_on;
    struct profile *profile; /* all names and stacks so far, and the newest samples; NULL after a failure */
    struct resolver *resolver;
};

static void release(struct feed *feed) {
    timeline_free(feed->segment->unsent);
    resolver_free(feed->resolver);
    profile_free(feed->profile);
    feed->segment->unsent = NULL;
    feed->resolver = NULL;
    feed->profile = NULL;
}

/* A file that grows cannot take a snapshot back. */
static void resolve_piece(struct feed *feed, bool is_last) {
    profile_begin_piece(feed->profile);
    session_add_notes(feed->session, feed->profile);
    segment_resolve(feed->segment, &feed->session->description, feed->resolver, feed->profile,
                    feed->segment->unsent,
                    is_last                        ? RESOLVE_ALL
                    : feed->sink->pieces_make_file ? RESOLVE_NEW
                                                   : RESOLVE_SNAPSHOTS);
    timeline_empty(feed->segment->unsent);
}

/* No engine will replace their snapshots. */
static event_set unwanted_events(const struct sampling_settings *settings) {
    event_set unwanted = 0;
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        unwanted |= settings->events[event].is_wanted ? 0 : EVENT_BIT(event);
    return unwanted;
}

struct feed *feed_new(struct session *session, struct sink *sink, bool wants_lines, bool sink_has_earlier) {
    struct segment *segment = session->segment;
    struct feed *feed = malloc(sizeof *feed);
    if (!feed)
        return NULL;
    *feed = (struct feed){session, segment, sink, wants_lines, .profile = profile_new()};
    feed->resolver = feed->profile ? resolver_new(segment->recording, feed->profile) : NULL;
    segment->unsent = timeline_new(true, session->settings.memory_limit);
    if (!feed->resolver || !segment->unsent ||
        !(sink_has_earlier || timeline_add_all(segment->unsent, segment->timeline))) {
        feed_end(feed, false);
        return NULL;
    }
    if (sink_has_earlier) {
        resolve_piece(feed, true);
        resolver_leave_out(feed->resolver, unwanted_events(&session->settings));
    }
    return feed;
}

static bool pass_on(struct feed *feed, bool is_last, struct error *error) {
    struct profile *profile = feed->profile;
    feed->has_passed_on = true;
    resolve_piece(feed, is_last);
    if (!feed->sink->adds_names)
        add_names_without_cli(profile, feed->segment->recording->symbols, feed->wants_lines);
    if (profile->out_of_memory || profile->strings.out_of_memory)
        return fail_memory(error);
    return feed->sink->append(feed->sink, profile, is_last, error);
}

bool feed_flush(struct feed *feed, struct error *error) {
    error->code = ERROR_NONE;
    if (feed->profile && !pass_on(feed, false, error))
        release(feed);
    return feed->profile != NULL;
}

bool feed_has_passed_on(const struct feed *feed) {
    return feed->has_passed_on;
}

bool feed_end(struct feed *feed_or_null, bool wanted) {
    struct feed *feed = feed_or_null;
    if (!feed)
        return false;
    const bool whole =
        wanted && feed->profile && feed->sink->pieces_make_file && pass_on(feed, true, &(struct error){0});
    release(feed);
    free(feed);
    return whole;
}

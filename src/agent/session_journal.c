#include "agent/session_journal.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

static void keep_sample(struct session *session, unsigned event, struct held_sample sample) {
    if (!timeline_add(session->timeline, sample.entry, sample.amount))
        store_lose(session->recording->store, event, sample.amount.count);
    else if (session->unsent)
        timeline_add(session->unsent, sample.entry, sample.amount);
}

static uint32_t rate_limit_of(const struct session *session, unsigned event) {
    for (size_t i = 0; i < COUNT_OF(rate_limited_events); i++)
        if (session->settings.rate_limits[i] &&
            strcmp(rate_limited_events[i], session_event_name(event)) == 0)
            return session->settings.rate_limits[i];
    return 0;
}

void session_read_journal(struct session *session) {
    struct store *store = session->recording->store;
    struct held_sample sample;
    for (uint32_t left = JOURNAL_SLOTS;
         left && (sample.entry = journal_take(&store->journal, &sample.amount)); left--) {
        const uint64_t time = sample.amount.time + session->epoch;
        const unsigned event =
            ((const struct sample_key *)table_key(&store->samples, sample.entry).bytes)->event;
        sample.amount.time = time > session->times.start ? time : session->times.start;
        if (!rate_limit_of(session, event) || !ARRAY_PUSH(&session->held[event], sample))
            keep_sample(session, event, sample);
    }
}

void session_release_held(struct session *session) {
    const uint64_t now = clock_now(), milliseconds = (now - session->held_since) / MILLISECOND;
    session->held_since = now;
    for (unsigned event = 0; event < EVENT_COUNT; event++) {
        held_samples *held = &session->held[event];
        const uint64_t allowed = rate_limit_of(session, event) * milliseconds / 1000;
        session->thinned |= rate_limit_thin(held, allowed ? allowed : 1);
        for (uint32_t i = 0; i < held->count; i++)
            keep_sample(session, event, held->items[i]);
        free(held->items);
        *held = (held_samples){0};
    }
}

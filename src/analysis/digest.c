#include "analysis/digest.h"

#include "profile/selection.h"

#include <stdlib.h>

static bool add_event(struct digest *digest, uint32_t event, const struct report_settings *settings) {
    const struct profile *profile = &digest->profile;
    if (!ARRAY_PUSH(&digest->events, (struct event_digest){.event = event}))
        return false;
    struct event_digest *added = &digest->events.items[digest->events.count - 1];
    if (!health_measure(&added->health, profile, event) ||
        !breakdown_build(&added->breakdown, &digest->roles, event, style_of_methods(settings)))
        return false;
    added->tree = tree_prune(&added->breakdown);
    return !profile_event_type(profile, event)->shows_growth ||
           growing_places_find(&added->growth, profile, event);
}

/* Traced calls have a section of their own. */
static int rank_of(const struct digest *digest, const struct event_digest *event) {
    return !event->health.samples ? 2 : profile_event_id(&digest->profile, event->event) == EVENT_TRACE;
}

static int by_rank(const void *left, const void *right, void *digest) {
    const struct event_digest *a = left, *b = right;
    const int order = rank_of(digest, a) - rank_of(digest, b);
    return order ? order : (a->event > b->event) - (a->event < b->event);
}

static bool add_report_sections(struct digest *digest, const struct report_settings *settings) {
    const struct profile *profile = &digest->profile;
    for (uint32_t event = 0; event < profile->events.count; event++)
        if (!add_event(digest, event, settings))
            return false;
    if (digest->events.count)
        qsort_r(digest->events.items, digest->events.count, sizeof *digest->events.items, by_rank, digest);
    while (digest->events.count > 1 && !digest->events.items[digest->events.count - 1].health.samples)
        breakdown_clear(&digest->events.items[--digest->events.count].breakdown);
    digest->pauses = pauses_add_up(profile);
    digest->resident = resident_sizes_find(profile);
    return !settings->method || method_detail_find(&digest->method, &digest->roles, settings);
}

struct digest *digest_new(const struct profile *profile, const struct report_settings *settings,
                          enum digest_extent extent) {
    enum { MOST_EXPLAINED = 3 };
    struct digest *digest = calloc(1, sizeof *digest);
    if (digest && profile_select(profile, settings, NULL, &digest->profile) &&
        stack_roles_find(&digest->roles, &digest->profile) &&
        findings_find(&digest->findings, &digest->roles) &&
        explained_calls_find(&digest->calls, &digest->profile,
                             extent == WHOLE_DIGEST ? MOST_EXPLAINED : MOST_CALL_NAMES) &&
        awaited_threads_find(&digest->holders, &digest->profile, EVENT_HOLDER) &&
        awaited_threads_find(&digest->late_threads, &digest->profile, EVENT_TTSP) &&
        (extent != WHOLE_DIGEST || add_report_sections(digest, settings)))
        return digest;
    digest_free(digest);
    return NULL;
}

void digest_free(struct digest *digest_or_null) {
    struct digest *digest = digest_or_null;
    if (!digest)
        return;
    for (uint32_t i = 0; i < digest->events.count; i++)
        breakdown_clear(&digest->events.items[i].breakdown);
    ARRAY_FREE(&digest->events);
    ARRAY_FREE(&digest->findings.list);
    method_detail_clear(&digest->method);
    awaited_threads_clear(&digest->holders);
    awaited_threads_clear(&digest->late_threads);
    explained_calls_clear(&digest->calls);
    stack_roles_clear(&digest->roles);
    profile_view_free(&digest->profile);
    free(digest);
}

/* The rules about waiting, about memory, and about the profile itself. */
#include "analysis/delays.h"
#include "analysis/memory.h"
#include "analysis/rules.h"
#include "base/clock.h"
#include "profile/health.h"

#include <inttypes.h>
#include <stdio.h>

#define LONG_PAUSE (200 * MILLISECOND)

bool test_pauses(struct rule_context *context, const struct rule *rule, struct finding *finding) {
    const struct profile *profile = context->profile;
    const struct pause_totals pauses = pauses_add_up(profile);
    finding->share = share_of((double)pauses.time, (double)profile->times.duration);
    if (!pauses.longest || ((finding->share < rule->least_share || pauses.time < LONG_PAUSE / 4) &&
                            pauses.longest->duration < LONG_PAUSE))
        return false;
    const char *name = profile_text(profile, pauses.longest->name);
    snprintf(finding->statement, sizeof finding->statement, "The JVM was paused for %.0f%% of the run (%s)",
             100 * finding->share, text_of_duration(pauses.time).text);
    snprintf(finding->evidence, sizeof finding->evidence, "The longest of %" PRIu64 " pauses took %s: %.100s",
             pauses.count, text_of_duration(pauses.longest->duration).text, name);
    if (strstr(name, "System.gc()"))
        finding->advice =
            "Find the caller with -e java.lang.Runtime.gc, or run with -XX:+ExplicitGCInvokesConcurrent";
    else if (interval_event(profile, pauses.longest) != EVENT_GC)
        finding->advice = "Look for the tool or the code that asks for that operation. --ttsp shows a thread "
                          "that keeps it waiting";
    return true;
}

bool test_throttling(struct rule_context *context, const struct rule *rule, struct finding *finding) {
    const struct throttling throttling = throttling_add_up(context->profile);
    finding->share = share_of((double)throttling.time, (double)context->profile->times.duration);
    snprintf(finding->statement, sizeof finding->statement,
             "The cgroup was throttled for %s in a run of %s, added up over the processors",
             text_of_duration(throttling.time).text, text_of_duration(context->profile->times.duration).text);
    snprintf(finding->evidence, sizeof finding->evidence, "It used up its quota of %g cores",
             (double)throttling.quota / 1000);
    return finding->share > rule->least_share;
}

/* Locks have no identity in a profile, so one lock is the waits at one frame of the application. */
static struct group longest_waits(struct rule_context *context, uint32_t event, double *all_waits) {
    const struct profile *profile = context->profile;
    struct groups places = {0};
    *all_waits = 0;
    for (uint32_t i = 0; event != NO_EVENT && i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        const struct stack_role role = context->roles->of_stacks[sample->stack];
        if (sample->event != event || !role.own || role.roles & ROLE_AWAITS_WORK ||
            (sample->state && !sample_awaits_lock(profile, sample)))
            continue;
        const struct frame *place = top_frame_of(profile, role.own);
        groups_add(&places, place->owner, place->name, amount_of(sample))->members = sample->stack;
        *all_waits += (double)sample->value;
    }
    context->failed |= !groups_sort(&places, &profile->strings);
    const struct group top = places.list.count ? *places.list.items : (struct group){0};
    groups_clear(&places);
    return top;
}

static bool is_near(const struct profile *profile, uint32_t stack, const struct frame *place) {
    for (; stack; stack = profile->stacks.items[stack].caller) {
        const struct frame *frame = top_frame_of(profile, stack);
        if (frame->owner == place->owner && (kind_is_java(frame->kind) || frame->name == place->name))
            return true;
    }
    return false;
}

/* A holder counts for this lock if it is in the same class, or the same native function, as the threads that
 * wait. */
static void name_holder(struct rule_context *context, const struct frame *place, struct finding *finding) {
    const struct profile *profile = context->profile;
    struct profile near = {.strings = profile->strings,
                           .frames = profile->frames,
                           .stacks = profile->stacks,
                           .threads = profile->threads};
    for (const struct interval *each = profile->intervals.items; each != ARRAY_END(&profile->intervals);
         each++)
        if (interval_event(profile, each) == EVENT_HOLDER && is_near(profile, each->stack, place))
            context->failed |= !ARRAY_PUSH(&near.intervals, *each);
    struct awaited_threads holders;
    context->failed |= !awaited_threads_find(&holders, &near, EVENT_HOLDER);
    if (holders.places.count) {
        const char *text = strings_get(&holders.texts, holders.places.items->text),
                   *path = text + strcspn(text, " ");
        const size_t used = strlen(finding->evidence);
        snprintf(finding->evidence + used, sizeof finding->evidence - used,
                 ". Its holder was most often in %.300s", path + strspn(path, " "));
    } else if (profile_event_id(profile, finding->event) == EVENT_WALL) {
        finding->advice = "Do less while it is held, or split it. --lock 1ms shows what its holder does";
    }
    awaited_threads_clear(&holders);
    ARRAY_FREE(&near.intervals);
}

bool test_lock(struct rule_context *context, const struct rule *rule, struct finding *finding) {
    static const enum event_id events[] = {EVENT_LOCK, EVENT_NATIVELOCK, EVENT_WALL};
    const struct profile *profile = context->profile;
    struct group top = {0};
    double all_waits = 0;
    for (size_t i = 0; i < COUNT_OF(events) && finding->share < rule->least_share; i++) {
        finding->event = event_with_samples(profile, events[i]);
        top = longest_waits(context, finding->event, &all_waits);
        const bool counts = top.members && profile->events.items[finding->event].unit == UNIT_NANOSECONDS &&
                            top.amount.value >= LONG_PAUSE / 2.0 && top.amount.value >= all_waits / 3;
        finding->share = counts ? share_of(top.amount.value, (double)profile->times.duration) : 0;
    }
    if (finding->share < rule->least_share)
        return false;
    const struct frame *frame = top_frame_of(profile, context->roles->of_stacks[top.members].own);
    const struct short_name place = short_name_of(context, frame);
    snprintf(finding->frame, sizeof finding->frame, "%s", place.text);
    snprintf(finding->statement, sizeof finding->statement,
             "A lock in %s is contended: threads waited %s for it in a run of %s", place.text,
             text_of_amount(top.amount.value, UNIT_NANOSECONDS).text,
             text_of_duration(profile->times.duration).text);
    snprintf(finding->evidence, sizeof finding->evidence,
             "That is %.0f%% of the application's waiting for locks", 100 * top.amount.value / all_waits);
    name_holder(context, frame, finding);
    return true;
}

/* Objects that have not been through a collection are mostly garbage, and the heap and the code cache grow by
 * themselves. */
static bool may_be_leak(const struct profile *profile, enum event_id event,
                        const struct growing_place *place) {
    for (uint32_t i = 1; event == EVENT_LIVE && i < profile->frames.count; i++)
        if (strcmp(profile_text(profile, profile->frames.items[i].name), NAME_NOT_YET_COLLECTED) == 0)
            return false;
    return *place->text != '[' && place->steady >= 512 << 10;
}

static int size_of_first_frame(const struct growing_place *place) {
    const char *end = strstr(place->text, " < ");
    return end ? (int)(end - place->text) : (int)strlen(place->text);
}

static void describe_leaks(const struct profile *profile, const struct growing_places *leaks,
                           struct finding *finding) {
    const bool is_of_objects = profile_event_id(profile, finding->event) == EVENT_LIVE;
    double growth = 0;
    size_t used = (size_t)snprintf(finding->evidence, sizeof finding->evidence,
                                   "In each of the run's last two quarters, more was held by");
    for (uint32_t i = 0; i < leaks->count; i++) {
        const struct growing_place *place = &leaks->items[i];
        growth += place->bytes_per_second;
        used += (size_t)snprintf(finding->evidence + used, sizeof finding->evidence - used,
                                 "%s %.*s (%s a second)", i ? "," : "", size_of_first_frame(place),
                                 place->text, text_of_amount(place->bytes_per_second, UNIT_BYTES).text);
        used = used < sizeof finding->evidence ? used : sizeof finding->evidence - 1;
    }
    finding->share = share_of(growth * (double)profile->times.duration / 2 / SECOND, (double)leaks->held);
    snprintf(finding->frame, sizeof finding->frame, "%.*s", size_of_first_frame(leaks->items),
             leaks->items->text);
    snprintf(finding->statement, sizeof finding->statement,
             "%s by %s a second, most of all in %.*s, which looks like a leak",
             is_of_objects ? "Live objects keep growing" : "Memory keeps growing",
             text_of_amount(growth, UNIT_BYTES).text, size_of_first_frame(leaks->items), leaks->items->text);
}

bool test_leak(struct rule_context *context, const struct rule *rule, struct finding *finding) {
    static const enum event_id events[] = {EVENT_RSS, EVENT_NATIVELIVE, EVENT_LIVE};
    const struct profile *profile = context->profile;
    uint64_t steadiest = 0;
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        const uint32_t event = event_with_samples(profile, events[i]);
        struct growing_places places = {0};
        context->failed |= event != NO_EVENT && !growing_places_find(&places, profile, event);
        struct growing_places leaks = {.held = places.held};
        for (const struct growing_place *place = places.items; place != ARRAY_END(&places); place++)
            if ((double)place->steady >= rule->least_share * (double)places.held &&
                may_be_leak(profile, events[i], place))
                leaks.items[leaks.count++] = *place;
        if (leaks.items->steady > steadiest) {
            steadiest = leaks.items->steady;
            finding->event = event;
            describe_leaks(profile, &leaks, finding);
        }
    }
    return steadiest > 0;
}

/* Only for the events that a clock samples. A run that traces calls is about those. */
bool test_thin(struct rule_context *context, const struct rule *rule, struct finding *finding) {
    enum { ENOUGH = 100 };
    (void)rule;
    const struct profile *profile = context->profile;
    struct health health;
    if (context->running == NO_EVENT || profile->durations.count)
        return false;
    context->failed |= !health_measure(&health, profile, context->running);
    const struct event *event = &profile->events.items[context->running];
    const char *name = profile_text(profile, event->name);
    const uint64_t missing = event->lost + health.broken + health.overflowed;
    finding->share = share_of((double)missing, (double)(health.samples + event->lost));
    if (health.samples >= ENOUGH && finding->share > 0.1) {
        snprintf(finding->statement, sizeof finding->statement,
                 "%.0f%% of the samples are lost or lack a part of their stack, so totals are too low",
                 100 * finding->share);
        snprintf(finding->evidence, sizeof finding->evidence,
                 "%.60s has %" PRIu64 " lost, %" PRIu64 " broken and %" PRIu64 " over the memory limit", name,
                 event->lost, health.broken, health.overflowed);
        finding->advice = "-o summary gives the reasons";
        return true;
    }
    if (!health.samples || health.samples >= ENOUGH)
        return false;
    finding->share = 1 / (double)health.samples;
    snprintf(finding->statement, sizeof finding->statement,
             "The %.60s profile is too thin to trust any but its largest shares", name);
    snprintf(finding->evidence, sizeof finding->evidence,
             "It has %" PRIu64 " sample%s, so each is %.0f%% of it", health.samples,
             health.samples == 1 ? "" : "s", 100 * finding->share);
    return true;
}

bool test_coarse(struct rule_context *context, const struct rule *rule, struct finding *finding) {
    struct health health = {0};
    context->failed |=
        context->running != NO_EVENT && !health_measure(&health, context->profile, context->running);
    finding->share = share_of((double)health.coarse, (double)health.samples);
    snprintf(finding->statement, sizeof finding->statement,
             "The profile is coarse: self time may belong to a method that was inlined");
    snprintf(finding->evidence, sizeof finding->evidence,
             "%.0f%% of the samples fell in code that was compiled before the attach", 100 * finding->share);
    return finding->share > rule->least_share;
}

#include "cli/collect/collection.h"

#include "base/clock.h"
#include "base/disposition.h"
#include "cli/terminal/display.h"
#include "cli/terminal/interrupt.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define MAINTENANCE_PERIOD (50 * MILLISECOND)

/* How long to wait for an attached JVM's profile. A late one goes into the next period. */
#define ANSWER_TIMEOUT (3 * SECOND)

enum { ROUNDS_PER_PROGRESS = 8 };

bool collection_prepare(struct collection *collection, const struct options *options, struct error *error) {
    collection->period = options->push.url ? options->push.period : options->loop;
    collection->merged.has_periods = when_is_set(collection->period);
    if ((collection->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return fail_errno(error, "Cannot wait for the samples");
    return !options->push.url || (collection->push = push_start(options, error)) != NULL;
}

bool collection_add(struct collection *collection, struct collector *collector_or_null, struct error *error) {
    struct collector *collector = collector_or_null;
    if (!collector)
        return false;
    uint32_t index = 0;
    while (index < collection->collectors.count && collection->collectors.items[index])
        index++;
    if ((index < collection->collectors.count || ARRAY_PUSH(&collection->collectors, NULL)) &&
        epoll_ctl(collection->epoll, EPOLL_CTL_ADD, collector->descriptor,
                  &(struct epoll_event){EPOLLIN, {.u32 = index}}) == 0) {
        collection->collectors.items[index] = collector;
        return true;
    }
    fail_errno(error, "Cannot wait for the samples");
    collector->release(collector);
    return false;
}

static void release_collector(struct collection *collection, uint32_t index) {
    struct collector **slot = &collection->collectors.items[index];
    epoll_ctl(collection->epoll, EPOLL_CTL_DEL, (*slot)->descriptor, NULL);
    collection->ended_samples += (*slot)->samples;
    (*slot)->release(*slot);
    *slot = NULL;
}

/* False if the collection cannot go on without it. */
static bool drop_collector(struct collection *collection, uint32_t index, const struct error *error) {
    release_collector(collection, index);
    merged_profile_note(&collection->merged, "%s", error->text);
    return collection->collectors.count > 1 || collection->awaits_processes;
}

static bool serve(struct collection *collection, uint32_t index, struct error *error) {
    struct collector *collector = collection->collectors.items[index];
    return collector->ending || collector->serve(collector, &collection->merged, error) ||
           drop_collector(collection, index, error);
}

/* Finishes the collectors that have ended while others go on, so that their last samples land in the right
 * period. */
static void retire_ended(struct collection *collection) {
    for (uint32_t i = 0; i < collection->collectors.count; i++) {
        struct collector *collector = collection->collectors.items[i];
        struct error error;
        if (!collector || !collector->ending)
            continue;
        if (collector->finish(collector, &collection->merged, &error))
            release_collector(collection, i);
        else
            drop_collector(collection, i, &error);
    }
}

/* poll reports a perf ring as readable only once, and the wait that woke us has used that up. So collectors
 * with rings are always served. */
static bool serve_ready(struct collection *collection, struct error *error) {
    for (uint32_t i = 0; i < collection->collectors.count; i++) {
        const struct collector *collector = collection->collectors.items[i];
        if (collector && collector->has_rings && !collector->ending && !serve(collection, i, error))
            return false;
    }
    struct epoll_event ready;
    return epoll_wait(collection->epoll, &ready, 1, 0) != 1 || serve(collection, ready.data.u32, error);
}

static uint64_t maintain_all(struct collection *collection) {
    uint64_t samples = collection->ended_samples;
    for (uint32_t i = 0; i < collection->collectors.count; i++) {
        struct collector *collector = collection->collectors.items[i];
        if (collector && !collector->ending)
            collector->maintain(collector, &collection->merged);
        samples += collector ? collector->samples : 0;
    }
    return samples;
}

static struct profile *take_merged(struct collection *collection) {
    if (collection->hooks.before_profile)
        collection->hooks.before_profile(collection->hooks.context);
    return merged_profile_take(&collection->merged);
}

static void deliver_period(struct collection *collection) {
    if (collection->push)
        push_add(collection->push, take_merged(collection));
    else
        collection->hooks.save_period(take_merged(collection), collection->hooks.context);
}

static void deliver_period_if_any(struct collection *collection) {
    collection->delivery_due = UINT64_MAX;
    if (collection->merged.merger.profile || collection->merged.out_of_memory)
        deliver_period(collection);
}

/* A launched command's agents end their periods by the clock, and their number is not known. */
static uint64_t wait_for_launched_agents(const struct collection *collection) {
    const uint64_t period = when_span(collection->period);
    return !collection->is_silent || period <= 2 * MAINTENANCE_PERIOD ? 0
           : period < 2 * SECOND                                      ? period / 2
                                                                      : SECOND;
}

static void end_period(struct collection *collection, uint64_t now) {
    if (collection->delivery_due != UINT64_MAX)
        deliver_period_if_any(collection);
    for (uint32_t i = 0; i < collection->collectors.count; i++) {
        struct collector *collector = collection->collectors.items[i];
        if (collector && !collector->ending)
            collector->end_period(collector, &collection->merged);
    }
    collection->delivery_due = now + wait_for_launched_agents(collection);
}

/* An answer that has arrived is not late, even if we were too busy to read it. */
static bool period_is_complete(const struct collection *collection, uint64_t now) {
    if (now < collection->delivery_due)
        return false;
    for (uint32_t i = 0; i < collection->collectors.count; i++) {
        const struct collector *collector = collection->collectors.items[i];
        if (collector && collector->owes_period &&
            (now - collection->delivery_due < ANSWER_TIMEOUT ||
             poll(&(struct pollfd){collector->descriptor, POLLIN, 0}, 1, 0) > 0))
            return false;
    }
    return true;
}

/* The periods of one process are pushed as they come. */
static void end_period_if_due(struct collection *collection) {
    const uint64_t now = clock_now();
    if (schedule_take_due(&collection->schedule, now) == DUE_LOOP)
        end_period(collection, now);
    if (period_is_complete(collection, now) || (collection->push && !collection->merged.by_process))
        deliver_period_if_any(collection);
}

/* Returns NULL while any collector is still sampling. */
static const char *ending_of_all(const struct collection *collection) {
    if (collection->awaits_processes)
        return NULL;
    const char *ending = "No process is left";
    for (uint32_t i = 0; i < collection->collectors.count; i++) {
        const struct collector *collector = collection->collectors.items[i];
        if (collector && !(ending = collector->ending))
            break;
    }
    return ending;
}

/* Returns the word for how the time ended, or NULL on failure. */
static const char *collect_until_end(struct collection *collection, struct error *error) {
    const uint64_t began = clock_now(),
                   end = collection->duration != UNTIL_THE_END ? began + collection->duration : UINT64_MAX;
    collection->schedule = schedule_new((struct when){0}, collection->period);
    collection->delivery_due = UINT64_MAX;
    const char *ending;
    for (uint64_t next_round = began, rounds = 0; (ending = ending_of_all(collection)) == NULL;) {
        retire_ended(collection);
        const enum woken woken = wait_for(
            collection->epoll, -1, schedule_next(&collection->schedule, next_round < end ? next_round : end));
        if (woken == WOKEN_BY_INTERRUPT || clock_now() >= end)
            return woken == WOKEN_BY_INTERRUPT ? "Interrupted" : "Done";
        if (woken == WOKEN_BY_FIRST && !serve_ready(collection, error))
            return NULL;
        if (when_is_set(collection->period))
            end_period_if_due(collection);
        if (clock_now() < next_round)
            continue;
        const uint64_t samples = maintain_all(collection);
        if (collection->hooks.each_round)
            collection->hooks.each_round(collection->hooks.context);
        if (!collection->is_silent && interrupt_was_taken()) /* by an attach */
            return "Interrupted";
        if (rounds++ % ROUNDS_PER_PROGRESS == 0 && !collection->is_silent &&
            collection->duration != UNTIL_THE_END && progress_is_visible())
            progress_show(clock_now() - began, collection->duration, samples);
        next_round = clock_now() + MAINTENANCE_PERIOD;
    }
    return ending;
}

static bool finish_all(struct collection *collection, struct error *error) {
    struct collector *const *collectors = collection->collectors.items;
    for (uint32_t i = 0; i < collection->collectors.count; i++)
        if (collectors[i] && collectors[i]->stop)
            collectors[i]->stop(collectors[i]);
    for (uint32_t i = 0; i < collection->collectors.count; i++)
        if (collectors[i] && !collectors[i]->finish(collectors[i], &collection->merged, error) &&
            !drop_collector(collection, i, error))
            return false;
    collection->data_holder =
        collection->collectors.count == 1 && collectors[0] ? collectors[0]->data_holder : 0;
    return true;
}

static struct profile *take_profile(struct collection *collection, struct error *error) {
    struct profile *profile = take_merged(collection);
    if (profile && profile_is_sound(profile))
        return profile;
    if (profile && profile->notes.count)
        fail(error, "%s", profile_text(profile, profile->notes.items[0]));
    else
        fail_memory(error);
    profile_free(profile);
    return NULL;
}

static bool collect(struct collection *collection, struct error *error) {
    if (!collection->is_silent && collection->duration != UNTIL_THE_END)
        fprintf(stderr, "Profiling for %.12g seconds\n", (double)collection->duration / SECOND);
    const char *ending = collect_until_end(collection, error);
    if (!collection->is_silent)
        progress_clear();
    if (!ending || !finish_all(collection, error))
        return false;
    if (!collection->is_silent)
        fprintf(stderr, "%s\n", ending);
    return true;
}

static bool collect_and_push(struct collection *collection, struct error *error) {
    set_disposition(SIGPIPE, SIG_IGN);
    if (!collection->is_silent)
        fprintf(stderr, "Pushing every %g seconds\n", (double)when_span(collection->period) / SECOND);
    const bool collected = collect(collection, error);
    deliver_period(collection);
    struct error dropped;
    const bool whole = push_finish(collection->push, collected ? error : &dropped);
    collection->push = NULL;
    if (!collected && !whole)
        fprintf(stderr, "%s\n", dropped.text);
    return collected && whole;
}

bool collection_run(struct collection *collection, struct profile **profile, struct error *error) {
    if (collection->push)
        return collect_and_push(collection, error);
    if (when_is_set(collection->period)) {
        const bool collected = collect(collection, error);
        deliver_period(collection);
        return collected;
    }
    return collect(collection, error) && (*profile = take_profile(collection, error)) != NULL;
}

void collection_clear(struct collection *collection) {
    for (uint32_t i = 0; i < collection->collectors.count; i++)
        if (collection->collectors.items[i])
            collection->collectors.items[i]->release(collection->collectors.items[i]);
    free(collection->collectors.items);
    close(collection->epoll);
    push_cancel(collection->push);
    profile_free(merged_profile_take(&collection->merged));
}

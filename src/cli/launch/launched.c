#include "cli/launch/launched.h"

#include "base/clock.h"
#include "cli/collect/collector.h"
#include "cli/launch/agentless_children.h"
#include "cli/target/process.h"
#include "cli/terminal/interrupt.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

/* An agent reports every 0.4 s. */
#define LAST_REPORT_TIMEOUT (600 * MILLISECOND)

/* The gap after a search for children without an agent is this many times its CPU time. */
enum { SEARCH_GAP_FACTOR = 50 };

struct launched {
    struct collector collector;
    struct launched_plan plan;
    struct outside_sampler sampler;
    struct agentless_children agentless;
    uint64_t next_search;
    struct collector *outside; /* NULL until it is needed */
    bool has_periods;
};

static bool wait_on(const struct launched *launched, int descriptor, struct error *error) {
    return epoll_ctl(launched->collector.descriptor, EPOLL_CTL_ADD, descriptor,
                     &(struct epoll_event){.events = EPOLLIN}) == 0 ||
           fail_errno(error, "Cannot wait for the samples");
}

static bool sample_from_outside(struct launched *launched, pid_t pid, bool from_exec, struct error *error) {
    if (!launched->outside) {
        struct sampling_settings settings = *launched->plan.settings;
        if (settings.engine || settings.events[EVENT_WALL].is_wanted ||
            settings.events[EVENT_RSS].is_wanted || settings.perf.count) {
            sampling_leave_out_jvm(&settings);
            settings.events[EVENT_NATIVEMEM].is_wanted = settings.events[EVENT_NATIVELIVE].is_wanted =
                settings.events[EVENT_NATIVELOCK].is_wanted = false;
        }
        launched->outside = from_outside_start(&settings, launched->plan.agent_name, error);
        if (!launched->outside || !wait_on(launched, launched->outside->descriptor, error))
            return false;
    }
    return outside_add(from_outside_sampler(launched->outside), pid, from_exec, error);
}

/* Handle the pending records first, since they may end the sampling of the program that the process ran
 * before. */
static bool sample_on_request(struct outside_sampler *sampler, pid_t pid, bool from_exec,
                              struct merged_profile *merged, struct error *error) {
    struct launched *launched = (struct launched *)((char *)sampler - offsetof(struct launched, sampler));
    if (launched->outside)
        launched->outside->maintain(launched->outside, merged);
    return sample_from_outside(launched, pid, from_exec, error);
}

static bool serve(struct collector *collector, struct merged_profile *merged, struct error *error) {
    struct launched *launched = (struct launched *)collector;
    reports_receive(launched->plan.reports, merged, &launched->sampler);
    const bool served = !launched->outside || launched->outside->serve(launched->outside, merged, error);
    child_handle_signals(launched->plan.child);
    collector->ending = launched->plan.child->has_ended ? "Process exited" : NULL;
    return served;
}

static void search_for_agentless(struct launched *launched, struct merged_profile *merged) {
    const uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    pid_list found = {0};
    agentless_children_find(&launched->agentless, launched->plan.agent_name, launched->outside, &found);
    launched->next_search = clock_now() + (clock_read(CLOCK_THREAD_CPUTIME_ID) - before) * SEARCH_GAP_FACTOR;
    struct error error;
    for (uint32_t i = 0; i < found.count; i++)
        if (!sample_from_outside(launched, found.items[i], false, &error) &&
            !process_has_ended(found.items[i]))
            merged_profile_note(merged, "Left out: %s, which has no agent. %s",
                                origin_of(found.items[i]).name, error.text);
    free(found.items);
}

static void maintain(struct collector *collector, struct merged_profile *merged) {
    struct launched *launched = (struct launched *)collector;
    reports_merge(launched->plan.reports, merged, false);
    if (clock_now() >= launched->next_search)
        search_for_agentless(launched, merged);
    if (launched->outside)
        launched->outside->maintain(launched->outside, merged);
}

static void end_period(struct collector *collector, struct merged_profile *merged) {
    struct launched *launched = (struct launched *)collector;
    launched->has_periods = true;
    if (launched->outside)
        launched->outside->end_period(launched->outside, merged);
}

/* An agent with no samples sends nothing, unless it is in a JVM. */
static void add_event_without_samples(const struct launched_plan *plan, struct merged_profile *merged) {
    const struct sampling_settings *settings = plan->settings;
    enum event_id first = EVENT_CPU;
    while (!settings->engine && first < EVENT_PERF && !settings->events[first].is_wanted)
        first++;
    if (event_types[first].needs_jvm && settings->perf.count)
        first = EVENT_PERF;
    if (plan->child->has_ended && WIFSIGNALED(plan->child->status) &&
        WTERMSIG(plan->child->status) == SIGKILL)
        merged_profile_note(merged, "The command was killed before it had sent a sample");
    merged_profile_add_event(merged,
                             first < EVENT_PERF ? event_types[first].name : settings->perf.events[0].name,
                             event_types[first].unit);
}

/* The processes that have samples may cover only a part of the command's time. */
static void cover_whole_command(const struct launched_plan *plan, uint64_t stopped_at,
                                struct merged_profile *merged) {
    const struct child *child = plan->child;
    const uint64_t end = child->has_ended && child->ended_at < stopped_at ? child->ended_at : stopped_at,
                   window = plan->settings->window;
    const uint64_t start = window && end - window > child->released_at ? end - window : child->released_at;
    if (merged->merger.profile && end > start)
        merge_times(&merged->merger, (struct profile_times){.start = start, .duration = end - start});
}

/* At the deadline the agents send their whole profiles. Daemons that outlive the command send one more piece.
 */
static bool finish(struct collector *collector, struct merged_profile *merged, struct error *error) {
    struct launched *launched = (struct launched *)collector;
    const uint64_t stopped_at = clock_read(CLOCK_REALTIME);
    struct reports *reports = launched->plan.reports;
    const bool finished = !launched->outside || launched->outside->finish(launched->outside, merged, error);
    const uint64_t limit = clock_now() + LAST_REPORT_TIMEOUT;
    do
        reports_receive(reports, merged, NULL);
    while ((!launched->plan.child->has_ended || reports_are_pending(reports)) && clock_now() < limit &&
           wait_for(reports->listener, -1, limit) == WOKEN_BY_FIRST);
    reports_merge(reports, merged, true);
    if (launched->has_periods)
        return finished;
    if (!merged->merger.profile || !merged->merger.profile->events.count)
        add_event_without_samples(&launched->plan, merged);
    cover_whole_command(&launched->plan, stopped_at, merged);
    return finished;
}

static void release(struct collector *collector) {
    struct launched *launched = (struct launched *)collector;
    if (launched->outside)
        launched->outside->release(launched->outside);
    agentless_children_clear(&launched->agentless);
    close(collector->descriptor);
    free(launched);
}

struct collector *launched_start(const struct launched_plan *plan, struct error *error) {
    struct launched *launched = malloc(sizeof *launched);
    if (!launched) {
        fail_memory(error);
        return NULL;
    }
    *launched = (struct launched){.collector = {.descriptor = epoll_create1(EPOLL_CLOEXEC),
                                                .has_rings = true,
                                                .serve = serve,
                                                .finish = finish,
                                                .maintain = maintain,
                                                .end_period = end_period,
                                                .release = release},
                                  .plan = *plan,
                                  .sampler = {sample_on_request}};
    agentless_children_leave_out(&launched->agentless, plan->child->listener->pid);
    if (wait_on(launched, plan->reports->listener, error) && wait_on(launched, plan->child->signals, error) &&
        (!plan->is_static || sample_from_outside(launched, plan->child->pid, true, error)))
        return &launched->collector;
    release(&launched->collector);
    return NULL;
}

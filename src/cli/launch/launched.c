#include "cli/launch/launched.h"

#include "base/clock.h"
#include "cli/gather/from_outside.h"
#include "cli/launch/strays.h"
#include "cli/target/process.h"
#include "cli/terminal/interrupt.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

/* An agent reports every 0.4 s. */
#define LAST_REPORT_PATIENCE (600 * MILLISECOND)

/* Searches for strays take at most this share of one core. */
enum { SEARCH_REST_FACTOR = 50 };

struct launched {
    struct supplier supplier;
    struct launched_plan plan;
    struct strays strays;
    uint64_t next_search;
    struct supplier *outside; /* NULL until it is needed */
    bool has_periods;
};

static bool wait_on(const struct launched *launched, int descriptor, struct error *error) {
    return epoll_ctl(launched->supplier.descriptor, EPOLL_CTL_ADD, descriptor,
                     &(struct epoll_event){.events = EPOLLIN}) == 0 ||
           fail_errno(error, "Cannot wait for the samples");
}

static bool sample_from_outside(struct launched *launched, pid_t pid, bool from_exec, struct error *error) {
    if (!launched->outside) {
        launched->outside = from_outside_start(launched->plan.settings, launched->plan.agent_name, error);
        if (!launched->outside || !wait_on(launched, launched->outside->descriptor, error))
            return false;
    }
    return from_outside_has(launched->outside, pid) ||
           from_outside_add(launched->outside, pid, from_exec, error);
}

static bool serve(struct supplier *supplier, struct harvest *harvest, struct error *error) {
    struct launched *launched = (struct launched *)supplier;
    reports_receive(launched->plan.reports, harvest);
    const bool served = !launched->outside || launched->outside->serve(launched->outside, harvest, error);
    child_attend(launched->plan.child);
    supplier->ending = launched->plan.child->has_ended ? "Process exited" : NULL;
    return served;
}

static void search_for_strays(struct launched *launched, struct harvest *harvest) {
    const uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    pid_list found = {0};
    strays_find(&launched->strays, launched->plan.agent_name, &found);
    launched->next_search = clock_now() + (clock_read(CLOCK_THREAD_CPUTIME_ID) - before) * SEARCH_REST_FACTOR;
    struct error error;
    for (uint32_t i = 0; i < found.count; i++)
        if (!sample_from_outside(launched, found.items[i], false, &error) &&
            !process_has_ended(found.items[i]))
            harvest_note(harvest, "Left out: %s, which has no agent. %s", origin_of(found.items[i]).name,
                         error.text);
    free(found.items);
}

static void tend(struct supplier *supplier, struct harvest *harvest) {
    struct launched *launched = (struct launched *)supplier;
    reports_settle(launched->plan.reports, harvest, false);
    if (clock_now() >= launched->next_search)
        search_for_strays(launched, harvest);
    if (launched->outside)
        launched->outside->tend(launched->outside, harvest);
}

static void end_period(struct supplier *supplier, struct harvest *harvest) {
    struct launched *launched = (struct launched *)supplier;
    launched->has_periods = true;
    if (launched->outside)
        launched->outside->end_period(launched->outside, harvest);
}

/* An agent with no samples says nothing. */
static void account_for_silence(const struct launched_plan *plan, struct harvest *harvest) {
    const struct sampling_settings *settings = plan->settings;
    const char *name = settings->engine       ? EVENT_NAME_CPU
                       : settings->with_wall  ? EVENT_NAME_WALL
                       : settings->with_locks ? EVENT_NAME_LOCK
                                              : EVENT_NAME_ALLOC;
    harvest_note(harvest, plan->child->has_ended && WIFSIGNALED(plan->child->status)
                              ? "The command was killed, or crashed, before it had sent a sample"
                          : settings->engine || settings->with_wall ? "The command had no sample"
                                                                    : JVM_WAS_NOT_MET);
    struct merger *merger = &harvest->merger;
    if (merger->profile)
        merge_event(merger, (struct event){.name = merge_text(merger, name),
                                           .unit = strcmp(name, EVENT_NAME_ALLOC) == 0 ? UNIT_BYTES
                                                                                       : UNIT_NANOSECONDS});
}

/* At the deadline the agents send their whole profiles. Daemons that outlive the command send one more piece.
 */
static bool finish(struct supplier *supplier, struct harvest *harvest, struct error *error) {
    const struct launched *launched = (struct launched *)supplier;
    struct reports *reports = launched->plan.reports;
    const bool finished = !launched->outside || launched->outside->finish(launched->outside, harvest, error);
    const uint64_t limit = clock_now() + LAST_REPORT_PATIENCE;
    do
        reports_receive(reports, harvest);
    while ((!launched->plan.child->has_ended || reports_are_pending(reports)) && clock_now() < limit &&
           wait_for(reports->listener, -1, limit) == WOKEN_BY_FIRST);
    reports_settle(reports, harvest, true);
    if (!harvest->merger.profile && !launched->has_periods)
        account_for_silence(&launched->plan, harvest);
    return finished;
}

static void release(struct supplier *supplier) {
    struct launched *launched = (struct launched *)supplier;
    if (launched->outside)
        launched->outside->release(launched->outside);
    strays_clear(&launched->strays);
    close(supplier->descriptor);
    free(launched);
}

struct supplier *launched_start(const struct launched_plan *plan, struct error *error) {
    struct launched *launched = malloc(sizeof *launched);
    if (!launched) {
        fail_memory(error);
        return NULL;
    }
    *launched = (struct launched){.supplier = {.descriptor = epoll_create1(EPOLL_CLOEXEC),
                                               .serve = serve,
                                               .finish = finish,
                                               .tend = tend,
                                               .end_period = end_period,
                                               .release = release},
                                  .plan = *plan};
    if (wait_on(launched, plan->reports->listener, error) && wait_on(launched, plan->child->signals, error) &&
        (!plan->is_static || sample_from_outside(launched, plan->child->pid, true, error)))
        return &launched->supplier;
    release(&launched->supplier);
    return NULL;
}

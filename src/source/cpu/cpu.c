#include "source/cpu/cpu.h"

#include "base/clock.h"
#include "base/proc.h"
#include "perf/counter.h"
#include "source/thread_timer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static uint64_t at_least(uint64_t value, uint64_t floor) {
    return value > floor ? value : floor;
}

static bool perf_works(const struct perf_plan *plan, struct error *why_not) {
    struct perf_clock trial;
    if (perf_clock_open(&trial, plan, gettid(), plan->period.real, 0)) {
        perf_clock_close(&trial, plan);
        return true;
    }
    if (errno == EACCES && !plan->user_only)
        return fail(
            why_not,
            "perf events may not watch the kernel here (sysctl kernel.perf_event_paranoid=1 allows it)");
    return fail_errno(why_not, "perf events are not available");
}

/* gVisor polls a thread's timer as often as the time that it has left to run. A few idle threads, each just
 * short of its next sample, can make a JVM's start take up to twenty times as long. */
static bool uses_itimer(const struct sampling_settings *settings) {
    return settings->engine == ENGINE_ITIMER || proc_is_gvisor();
}

static bool prefers_perf(const struct sampling_settings *settings) {
    return settings->engine == ENGINE_BEST || settings->engine == ENGINE_PERF;
}

static bool check_choices(const struct sampling_settings *settings, struct error *error) {
    const bool one_mode_only = settings->user_only || settings->kernel_only;
    const bool wants_perf = prefers_perf(settings);
    if (one_mode_only && !wants_perf)
        return fail(error, "Only perf events can tell user time from kernel time; use -e cpu");
    if (proc_is_gvisor() && (one_mode_only || (settings->signal && settings->signal != SIGPROF)))
        return fail(error,
                    "Under gVisor, CPU time is sampled by itimer, which counts all of it and uses signal %d",
                    SIGPROF);
    if (settings->engine == ENGINE_ITIMER && settings->signal && settings->signal != SIGPROF)
        return fail(error, "itimer can only use signal %d; use -e ctimer", SIGPROF);
    return !wants_perf || sigtrap_check_choice(settings->signal, error);
}

/* Perf events that may not watch the kernel would leave its time out of the profile, so timers come first. */
static bool make_plan(const struct sampling_settings *settings, struct clock_plan *plan,
                      struct source_info *info, struct error *error) {
    const bool wants_perf = prefers_perf(settings);
    if (!check_choices(settings, error))
        return false;

    const int signal = settings->signal ? settings->signal : SIGPROF;
    *plan = (struct clock_plan){
        .perf = {period_new(at_least(settings->interval, SHORTEST_PERIOD)),
                 !settings->signal && perf_can_trap() ? SIGTRAP : signal, settings->user_only,
                 settings->kernel_only, settings->cstack != CSTACK_NONE},
        .with_timers = !settings->kernel_only,
    };
    *info = (struct source_info){.asked_interval = settings->interval};
    plan->with_perf = wants_perf && perf_works(&plan->perf, error);
    if (plan->with_perf) {
        plan->timer =
            (struct timer_plan){plan->perf.period, scheduler_tick(), plan->perf.signal, settings->user_only};
        info->engine = "perf_events";
    } else if (settings->engine == ENGINE_PERF || settings->kernel_only) {
        return false;
    } else {
        plan->timer = (struct timer_plan){period_new(at_least(plan->perf.period.asked, scheduler_tick())),
                                          scheduler_tick(), signal, settings->user_only};
        info->engine = uses_itimer(settings) ? "itimer" : "ctimer";
    }
    info->interval = plan->timer.period.asked;
    if (wants_perf && !plan->with_perf)
        snprintf(info->choice, sizeof info->choice, "Using ctimer, without kernel frames: %.200s",
                 error->text);
    if (proc_is_gvisor())
        snprintf(info->choice, sizeof info->choice,
                 "Using itimer, since gVisor has no perf events, and its other timers are costly");
    else if (settings->engine == ENGINE_ITIMER)
        snprintf(info->choice, sizeof info->choice,
                 "itimer is one timer for all threads, so their shares can be uneven");
    return true;
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    (void)java;
    return settings->engine ? EVENT_BIT(EVENT_CPU) : 0;
}

static bool check(const struct java *java, const struct sampling_settings *settings, struct source_info *info,
                  struct error *error) {
    (void)java;
    struct clock_plan plan;
    return make_plan(settings, &plan, info, error);
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *checked, struct error *error) {
    (void)java;
    struct clock_plan plan = {0};
    struct source_info info = *checked;
    if (!make_plan(&recorder->settings, &plan, &info, error))
        return NULL;
    struct source *source = uses_itimer(&recorder->settings)
                                ? itimer_start(plan.timer.period, recorder, error)
                                : thread_clocks_start(&plan, recorder, error);
    if (source) {
        memcpy(info.shortfall, source->info.shortfall, sizeof info.shortfall);
        source->info = info;
    }
    return source;
}

const struct source_kind cpu_source = {events, check, start};

/* Samples on perf's events: software and hardware counters, breakpoints, tracepoints and probes. */
#include "base/clock.h"
#include "perf/counter.h"
#include "perf/registers.h"
#include "perf/trial.h"
#include "source/cpu/perf_clock.h"
#include "source/events/counts.h"
#include "source/events/places.h"
#include "source/signals.h"
#include "source/source.h"
#include "source/thread_slots.h"

#include <stdlib.h>
#include <unistd.h>

struct events {
    struct source source;
    struct thread_engine engine;
    struct counter_plan plan;
    struct thread_counters *threads[TOKEN_SLOTS];
};

static struct events *events_of(struct thread_engine *engine) {
    return (struct events *)((char *)engine - offsetof(struct events, engine));
}

/* With too few descriptors, mappings alone keep the events running. Only SIGTRAP can do without one. */
static bool keep_alive(struct thread_counters *thread, const struct counter_plan *plan, uint32_t slot) {
    uint32_t held = 0;
    while (held < plan->settings.count && thread_slots_hold(thread->counters[held].fd, slot))
        held++;
    thread->has_descriptors = held == plan->settings.count;
    if (thread->has_descriptors)
        return true;
    thread_slots_release(held);
    bool kept = plan->traps;
    for (uint32_t i = 0; kept && i < plan->settings.count; i++)
        kept = plan->settings.events[i].leader == i || perf_counter_drop_descriptor(&thread->counters[i]);
    return kept;
}

static bool open_slot(struct thread_engine *engine, uint32_t slot, pid_t tid, uint64_t token) {
    struct events *events = events_of(engine);
    struct counter_plan *plan = &events->plan;
    struct thread_counters *thread =
        plan->traps || thread_slots_can_afford(plan->settings.count) ? calloc(1, sizeof *thread) : NULL;
    if (thread && thread_counters_open(thread, plan, tid, engine->signal, token)) {
        events->threads[slot] = thread;
        if (keep_alive(thread, plan, slot))
            return true;
        thread_counters_close(thread, plan);
    }
    free(thread);
    return false;
}

static void control_leaders(struct thread_engine *engine, uint32_t slot, unsigned long request) {
    const struct events *events = events_of(engine);
    struct thread_counters *thread = events->threads[slot];
    for (uint32_t i = 0; i < events->plan.settings.count; i++)
        if (events->plan.settings.events[i].leader == i &&
            perf_counter_control(&thread->counters[i], request, NULL) && !thread->has_descriptors)
            perf_counter_drop_descriptor(&thread->counters[i]);
}

static void enable_slot(struct thread_engine *engine, uint32_t slot) {
    control_leaders(engine, slot, PERF_EVENT_IOC_ENABLE);
}

static void silence_slot(struct thread_engine *engine, uint32_t slot) {
    control_leaders(engine, slot, PERF_EVENT_IOC_DISABLE);
}

static void close_slot(struct thread_engine *engine, uint32_t slot, bool inherited) {
    struct events *events = events_of(engine);
    struct thread_counters *thread = events->threads[slot];
    for (uint32_t i = 0; inherited && i < events->plan.settings.count; i++)
        thread->counters[i].ring = NULL;
    thread_counters_close(thread, &events->plan);
    thread_slots_release(thread->has_descriptors ? events->plan.settings.count : 0);
    free(thread);
}

static void counters_on_signal(struct thread_engine *engine, uint32_t slot, const siginfo_t *info,
                               const ucontext_t *context) {
    struct events *events = events_of(engine);
    counter_samples_take(events->threads[slot], &events->plan, info, context);
}

/* Counts that have no stack go under a marker, in whole periods, so that the totals are right. Their thread
 * and time are no longer known, so a run that samples only some threads, windows or processors leaves them
 * out. */
static void record_unplaced(struct counter_plan *plan) {
    const bool selects = plan->recorder->settings.filter.active || plan->recorder->is_in_window ||
                         plan->recorder->settings.target_cpu >= 0;
    const struct recording *recording = selects ? NULL : gate_enter(&plan->recorder->recording);
    if (!recording)
        return;
    uint64_t samples = 0;
    for (uint32_t i = 0; i < plan->settings.count; i++) {
        const uint64_t period = plan->settings.events[i].period, value = plan->unplaced[i];
        samples = period ? value / period : samples;
        if (!samples || !value)
            continue;
        plan->unplaced[i] -= value;
        const raw_frame marker = raw_marker(MARKER_NOT_SAMPLED);
        const struct sample_key key = {.stack = store_stack(recording->store, STACK_EMPTY, &marker, 1),
                                       .event = (uint16_t)(EVENT_PERF + i)};
        store_count(recording->store, key.event, store_sample(recording->store, &key),
                    (struct timed_amount){.time = clock_now(), samples < value ? samples : value, value});
    }
    gate_leave(&plan->recorder->recording);
}

static const char *first_named(const struct counter_plan *plan, unsigned bits) {
    return plan->settings.events[__builtin_ctz(bits)].name;
}

static void update_totals_and_note(struct source *source) {
    struct events *events = (struct events *)source;
    const struct counter_plan *plan = &events->plan;
    char *const note = source->info.shortfall;
    const size_t size = sizeof source->info.shortfall;
    record_unplaced(&events->plan);
    if (events->engine.threads_missed)
        snprintf(note, size, "%u threads had no perf events: " SLOT_LIMITS, events->engine.threads_missed);
    else if (plan->slowed)
        snprintf(note, size,
                 "Taking a sample seemed to cause %.64s itself, so some threads got a longer period, or were "
                 "given up on. Its counts may include sonde's own",
                 first_named(plan, plan->slowed));
    else if (plan->multiplexed)
        snprintf(note, size, "%.64s had to take turns for the processor's counters, so its total is too low",
                 first_named(plan, plan->multiplexed));
    signals_report_takeover(events->engine.signal, note, size);
}

static void maintain(struct source *source) {
    thread_slots_maintain(&((struct events *)source)->engine);
    update_totals_and_note(source);
}

/* The caller is about to read the samples. With a breakpoint on malloc, each would lead to another. */
static void flush(struct source *source) {
    thread_slots_pause_caller();
    update_totals_and_note(source);
}

static bool stop(struct source *source) {
    struct events *events = (struct events *)source;
    if (!thread_slots_leave(&events->engine))
        return false;
    record_unplaced(&events->plan);
    pages_release(events, sizeof *events);
    return true;
}

/* A signal other than SIGTRAP is sent from within the kernel, where it wakes a thread that is about to
 * sleep. */
static void allow_for_wakeups(struct perf_settings *settings, struct source_info *info) {
    for (struct perf_spec *spec = settings->events; spec < settings->events + settings->count; spec++) {
        if (!spec->period || (spec->kind != PERF_IN_KERNEL && spec->kind != PERF_KPROBE))
            continue;
        spec->period += spec->period == 1;
        snprintf(
            info->choice, sizeof info->choice,
            "Without SIGTRAP, the period of %.64s is at least 2, and a sample can end a blocking call with "
            "EINTR and cause one more event",
            spec->name);
    }
}

static bool make_plan(const struct sampling_settings *settings, struct counter_plan *plan,
                      struct source_info *info, struct error *error) {
    *info = (struct source_info){.engine = "perf_events"};
    if (!sigtrap_check_choice(settings->signal, error))
        return false;
    plan->settings = settings->perf;
    plan->traps = settings->signal ? settings->signal == SIGTRAP : perf_can_trap();
    plan->registers = UINT64_C(1) << SAMPLED_SP | UINT64_C(1) << SAMPLED_PC;
    for (uint32_t i = 0; i < settings->perf.register_count; i++)
        plan->registers |= UINT64_C(1) << named_registers[settings->perf.registers[i]].bit;
    if (!plan->traps)
        allow_for_wakeups(&plan->settings, info);
    for (uint32_t i = 0; i < plan->settings.count; i++)
        plan->periods[i] = period_new(plan->settings.events[i].period);
    if (!places_resolve(&plan->settings, error))
        return false;
    for (uint32_t i = 0; !BREAKPOINTS_CAN_SIGNAL && i < settings->perf.count; i++)
        if (settings->perf.events[i].kind == PERF_BREAKPOINT && settings->perf.events[i].period)
            return fail(error, "Breakpoints cannot be sampled on this processor; use uprobe:FUNCTION");
    return perf_try(&plan->settings, gettid(), info->choice, sizeof info->choice, error);
}

static event_set events_wanted(const struct java *java, const struct sampling_settings *settings) {
    (void)java;
    return (EVENT_BIT(settings->perf.count) - 1) << EVENT_PERF;
}

static bool check(const struct java *java, const struct sampling_settings *settings, struct source_info *info,
                  struct error *error) {
    (void)java;
    struct counter_plan plan;
    return make_plan(settings, &plan, info, error);
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *checked, struct error *error) {
    (void)checked;
    struct events *events = pages_reserve(sizeof *events);
    if (!events) {
        fail_memory(error);
        return NULL;
    }
    events->source = (struct source){.maintain = maintain, .flush = flush, .stop = stop};
    events->plan.recorder = recorder;
    if (make_plan(&recorder->settings, &events->plan, &events->source.info, error)) {
        const int signal = recorder->settings.signal ? recorder->settings.signal : SIGPROF;
        events->engine = (struct thread_engine){THREAD_ENGINE_EVENTS,
                                                events->plan.traps ? SIGTRAP : signal,
                                                open_slot,
                                                enable_slot,
                                                .silence = silence_slot,
                                                .close = close_slot,
                                                .take = counters_on_signal};
        if (thread_slots_join(&events->engine, hotspot_is_present(&java->vm), error))
            return &events->source;
    }
    pages_release(events, sizeof *events);
    return NULL;
}

const struct source_kind events_source = {events_wanted, check, start};

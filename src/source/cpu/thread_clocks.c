#include "base/clock.h"
#include "source/cpu/cpu.h"
#include "source/signals.h"
#include "source/thread_slots.h"

#include <stdio.h>
#include <unistd.h>

#define SHORTEST_FIRST_PERIOD (20 * MICROSECOND)

struct slot {
    bool is_perf;
    union {
        struct perf_clock perf;
        struct timer_clock timer;
    };
};

struct clocks {
    struct source source;
    struct thread_engine engine;
    struct clock_plan plan;
    struct recorder *recorder;
    timer_remainder remainder;
    _Atomic uint32_t without_perf, closed_by_application;
    struct slot slots[TOKEN_SLOTS];
};

static uint64_t serial;

static struct clocks *clocks_of(struct thread_engine *engine) {
    return (struct clocks *)((char *)engine - offsetof(struct clocks, engine));
}

/* A thread that always began a whole period from its first sample would go unseen if short. Steps of the
 * golden ratio spread the first periods more evenly than chance does. */
static uint64_t first_period(uint64_t period) {
    const double fraction =
        (double)(serial * UINT64_C(0x9e3779b97f4a7c15) >> 11) / (double)(UINT64_C(1) << 53);
    const uint64_t first = (uint64_t)(fraction * (double)period);
    return first < SHORTEST_FIRST_PERIOD ? SHORTEST_FIRST_PERIOD : first;
}

static bool open_perf(struct clocks *clocks, uint32_t index, pid_t tid, uint64_t token) {
    const struct perf_plan *plan = &clocks->plan.perf;
    struct perf_clock *clock = &clocks->slots[index].perf;
    if (!thread_slots_can_afford(1) ||
        !perf_clock_open(clock, plan, tid, first_period(plan->period.real), token))
        return false;
    if (thread_slots_hold(clock->counter.fd, index))
        return true;
    perf_clock_close(clock, plan);
    return false;
}

static bool open_clock(struct thread_engine *engine, uint32_t index, pid_t tid, uint64_t token) {
    struct clocks *clocks = clocks_of(engine);
    struct slot *slot = &clocks->slots[index];
    const struct timer_plan *timer = &clocks->plan.timer;
    serial++;
    slot->is_perf = clocks->plan.with_perf && open_perf(clocks, index, tid, token);
    return slot->is_perf ||
           (clocks->plan.with_timers && timer_clock_open(&slot->timer, timer, &clocks->remainder, tid,
                                                         first_period(timer->period.real), token));
}

static void enable_clock(struct thread_engine *engine, uint32_t index) {
    struct clocks *clocks = clocks_of(engine);
    struct slot *slot = &clocks->slots[index];
    if (slot->is_perf)
        perf_clock_enable(&slot->perf);
    else
        timer_clock_enable(&slot->timer, &clocks->plan.timer);
    clocks->without_perf += clocks->plan.with_perf && !slot->is_perf;
}

static bool inspect_clock(struct thread_engine *engine, uint32_t index) {
    struct clocks *clocks = clocks_of(engine);
    struct slot *slot = &clocks->slots[index];
    const bool was_closed = slot->is_perf && !slot->perf.counter.ring;
    clocks->closed_by_application += was_closed;
    if (slot->is_perf && !was_closed)
        perf_clock_adjust(&slot->perf, &clocks->plan.perf);
    return !was_closed;
}

static void silence_clock(struct thread_engine *engine, uint32_t index) {
    const struct slot *slot = &clocks_of(engine)->slots[index];
    if (slot->is_perf)
        perf_clock_disable(&slot->perf);
}

static void close_clock(struct thread_engine *engine, uint32_t index, bool inherited) {
    struct clocks *clocks = clocks_of(engine);
    struct slot *slot = &clocks->slots[index];
    thread_slots_release(slot->is_perf);
    if (!inherited) {
        recorder_lose(clocks->recorder, EVENT_CPU,
                      slot->is_perf ? perf_clock_close(&slot->perf, &clocks->plan.perf)
                                    : timer_clock_close(&slot->timer, &clocks->plan.timer));
    } else if (slot->is_perf) {
        slot->perf.counter.ring = NULL;
        perf_counter_close(&slot->perf.counter);
    }
}

static void thread_clocks_on_signal(struct thread_engine *engine, uint32_t index, const siginfo_t *info,
                                    const ucontext_t *context) {
    struct clocks *clocks = clocks_of(engine);
    struct slot *slot = &clocks->slots[index];
    if (slot->is_perf)
        perf_clock_take(&slot->perf, &clocks->plan.perf, clocks->recorder, info, context);
    else if (info->si_code == SI_TIMER)
        timer_clock_take(&slot->timer, &clocks->plan.timer, clocks->recorder, info, context);
}

static void describe_shortfall(struct clocks *clocks) {
    struct source_info *info = &clocks->source.info;
    if (clocks->engine.threads_missed)
        snprintf(info->shortfall, sizeof info->shortfall, "%u threads were not sampled: " SLOT_LIMITS,
                 clocks->engine.threads_missed);
    else if (clocks->closed_by_application)
        snprintf(info->shortfall, sizeof info->shortfall,
                 "The program closed sonde's descriptors, so %u threads went unsampled for about 0.1 s",
                 clocks->closed_by_application);
    else if (clocks->without_perf)
        snprintf(info->shortfall, sizeof info->shortfall,
                 "%u threads were sampled by timers, without kernel frames, "
                 "to spare descriptors or locked memory",
                 clocks->without_perf);
}

static void maintain(struct source *source) {
    struct clocks *clocks = (struct clocks *)source;
    thread_slots_maintain(&clocks->engine);
    describe_shortfall(clocks);
    signals_report_takeover(clocks->plan.timer.signal, source->info.shortfall, sizeof source->info.shortfall);
}

static bool stop(struct source *source) {
    struct clocks *clocks = (struct clocks *)source;
    if (!thread_slots_leave(&clocks->engine))
        return false;
    recorder_lose(clocks->recorder, EVENT_CPU, timer_remainder_lost(clocks->remainder, &clocks->plan.timer));
    pages_release(clocks, sizeof *clocks);
    return true;
}

struct source *thread_clocks_start(const struct clock_plan *plan, struct recorder *recorder,
                                   struct error *error) {
    struct clocks *clocks = pages_reserve(sizeof *clocks);
    if (!clocks) {
        fail_memory(error);
        return NULL;
    }
    clocks->source = (struct source){.maintain = maintain, .stop = stop};
    clocks->engine = (struct thread_engine){
        THREAD_ENGINE_CPU, plan->timer.signal, open_clock,  enable_clock,
        inspect_clock,     silence_clock,      close_clock, .take = thread_clocks_on_signal};
    serial += (uint64_t)getpid(); /* short processes are spread as short threads are */
    clocks->plan = *plan;
    clocks->recorder = recorder;
    if (!thread_slots_join(&clocks->engine, hotspot_is_present(recorder->vm), error)) {
        pages_release(clocks, sizeof *clocks);
        return NULL;
    }
    describe_shortfall(clocks);
    return &clocks->source;
}

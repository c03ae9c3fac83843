/* One thread's perf events, other than its CPU clock. A sample weighs what its event has counted since the
 * one before. */
#pragma once
#include "perf/counter.h"
#include "source/recorder.h"

/* What all threads share. */
struct counter_plan {
    struct recorder *recorder;
    struct perf_settings settings;
    bool traps;         /* the signal is SIGTRAP, which comes before the thread's next instruction */
    uint64_t registers; /* a bit for each that a sample has */
    _Atomic uint64_t unplaced[MAX_PERF_EVENTS]; /* counted, but with no stack */
    _Atomic unsigned slowed, multiplexed;       /* a bit for each event */
};

struct thread_counters {
    struct perf_counter counters[MAX_PERF_EVENTS];
    bool has_descriptors;
    uint64_t last_context; /* a digest of the registers at the last signal */
    struct counter_state {
        uint64_t period, counted;
        uint32_t suspicion; /* that our signals are what it counts */
    } states[MAX_PERF_EVENTS];
};

/* They do not run until their leaders are enabled. Sets errno on failure. */
bool thread_counters_open(struct thread_counters *thread, const struct counter_plan *plan, pid_t tid,
                          int signal, uint64_t token);

/* What no sample stands for yet becomes unplaced. */
void thread_counters_close(struct thread_counters *thread, struct counter_plan *plan);

/* Records what is in the rings. On the counters' own thread only. Signal-safe. */
void thread_counters_take(struct thread_counters *thread, struct counter_plan *plan, int signal,
                          const ucontext_t *context);

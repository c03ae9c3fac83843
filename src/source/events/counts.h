/* What one thread's perf events have counted, and how much of that is accounted for. Signal-safe. */
#pragma once
#include "perf/counter.h"
#include "source/period.h"
#include "source/recorder.h"

/* What all threads share. */
struct counter_plan {
    struct recorder *recorder;
    struct perf_settings settings;
    struct period periods[MAX_PERF_EVENTS];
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
        uint64_t index;          /* see period.h */
        uint32_t feedback_score; /* rises while it seems to count our own signals */
    } states[MAX_PERF_EVENTS];
};

/* Indexed as the events are. */
struct counts {
    uint64_t of[MAX_PERF_EVENTS];
};

/* A reading is the event's count, or a group's size; then two times; then a group's counts. */
enum { READING_HEAD = 3 };

/* Returns the index after the last event whose count comes with this event's samples. */
uint32_t counts_end_of_group(const struct perf_settings *settings, uint32_t event);

/* Reads the current counts of the event's group. False if it has no descriptors. */
bool counts_read(const struct thread_counters *thread, struct counter_plan *plan, uint32_t event,
                 struct counts *counts);

/* Reads the counts from a sample in the ring. Returns the index of the word at which its call chain
 * begins. */
uint64_t counts_in_record(const struct perf_counter *counter, uint64_t record, struct counter_plan *plan,
                          uint32_t event, struct counts *counts);

/* Marks an event as accounted for up to `count`, and returns the increase. */
uint64_t counts_advance(struct counter_state *state, uint64_t count);

/* Accounts for a group's gains as having no stack. */
void counts_leave_unplaced(struct thread_counters *thread, struct counter_plan *plan, uint32_t event,
                           const struct counts *counts);

/* Opens and closes one thread's perf events, other than its CPU clock. They do not run until their leaders
 * are enabled. Sets errno on failure. */
bool thread_counters_open(struct thread_counters *thread, const struct counter_plan *plan, pid_t tid,
                          int signal, uint64_t token);

/* Counts that no sample stands for yet are added to `unplaced`. */
void thread_counters_close(struct thread_counters *thread, struct counter_plan *plan);

/* Turns the records of a thread's perf events into samples, and tells the application's from those that our
 * handler caused. A sample weighs what its event has counted since the one before. On the counters' own
 * thread only. Signal-safe. */
void counter_samples_take(struct thread_counters *thread, struct counter_plan *plan, const siginfo_t *info,
                          const ucontext_t *context);

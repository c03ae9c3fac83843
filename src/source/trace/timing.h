/* The engine that takes traced calls and spans as they end. It is part of every run, since a program may open
 * spans at any time. Not signal-safe. */
#pragma once
#include "base/ticks.h"
#include "source/recorder.h"
#include "source/trace/open_calls.h"

/* Open while a run is on. */
extern struct gate timing_gate;

/* The number of the run whose methods are being traced, or 0. */
extern _Atomic uint32_t tracing_run;

static inline bool timing_is_on(void) {
    return atomic_load_explicit(&timing_gate.state, memory_order_relaxed) != NULL;
}

/* Reading a thread's CPU time takes a system call, so a reading is reused for this long. */
#define CPU_READING_LIFE (200 * MICROSECOND)

/* For a call that begins at that tick, on the calling platform thread. It may be too high by up to
 * CPU_READING_LIFE. */
static inline uint64_t cpu_time_before(struct caller *caller, uint64_t now) {
    const uint64_t age = ticks_between(caller->cpu_read_at, now);
    if (age < CPU_READING_LIFE)
        return caller->cpu_time + age;
    caller->cpu_read_at = now;
    return caller->cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* Counts the duration, or a loss. */
void timing_count(const struct caller *caller, struct timed_name *name, enum call_outcome outcome,
                  uint64_t duration);

/* Records a call that has just ended, from within the native method that its method has called. */
void timing_record_call(struct open_call *call, enum call_outcome outcome, uint64_t duration);

/* Records a span, whose start is by clock_now. It need not be the calling thread's, unless it has no record.
 */
void timing_record_span(struct open_call *span_or_null, const char *name, uint64_t start, uint64_t duration);

/* From within a native method: captures the Java frames below it, with a marker on top unless it is 0. */
bool capture_below_native(struct capture *capture, struct recorder *recorder, unsigned event,
                          raw_frame marker);

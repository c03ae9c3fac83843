#include "source/trace/timing.h"

#include "sigsafe/random.h"
#include "source/source.h"
#include "source/trace/call_labels.h"
#include "source/trace/unfinished.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Each drain adds rows to a file that grows, so they get rarer as the run gets older. */
#define SHORTEST_DRAIN_PERIOD (400 * MILLISECOND)
#define LONGEST_DRAIN_PERIOD (10 * SECOND)
enum { DRAINS_PER_AGE = 50 };

struct timing {
    struct source source;
    struct recorder *recorder; /* NULL during a pause */
    uint64_t started, lists_from, drain_due;
    uint32_t left_open;
    struct recording *listed_in; /* by the latest flush, or NULL */
    uint32_t first_unfinished;   /* those before it in the recording are of earlier runs */
    _Atomic uint64_t calls_due, uncounted;
    _Atomic uint64_t span_second, spans_in_second;
};

struct gate timing_gate;
_Atomic uint32_t tracing_run;

static struct timing *enter(void) {
    gate_give_way(&timing_gate);
    return gate_enter(&timing_gate);
}

/* In a forked child, the recorder is the parent's until a run begins. */
static void close_gate_in_child(void) {
    timing_gate.state = NULL;
}

void timing_count(const struct caller *caller, struct timed_name *name, enum call_outcome outcome,
                  uint64_t duration) {
    if (durations_add(name, caller->stripe, outcome, duration))
        return;
    struct timing *timing = enter();
    if (timing) {
        timing->uncounted++;
        gate_leave(&timing_gate);
    }
}

bool capture_below_native(struct capture *capture, struct recorder *recorder, unsigned event,
                          raw_frame marker) {
    const uintptr_t thread = hotspot_current_thread(recorder->vm);
    if (!capture_thread(capture, recorder, event, thread, 0, 1))
        return false;
    struct trace *trace = &capture->trace;
    trace->capacity++;
    walk_java_frames(&capture->recording->walker, thread, trace);
    if (trace->depth > 1 || trace->overrun) {
        trace->frames[0] = marker;
        trace->frames += !marker;
        trace->depth -= !marker;
    }
    capture_keep_trace(capture);
    return true;
}

static uint16_t cpu_share(const struct open_call *call, uint64_t duration) {
    return call->cpu_before && duration >= MILLISECOND
               ? share_of_cpu(call, clock_read(thread_cpu_clock(call->tid)), duration)
               : 0;
}

/* A flood of short calls must leave room in the journal for the times of slow calls and of other events. */
static bool gets_time(const struct capture *capture, uint64_t duration) {
    return duration >= MILLISECOND || !journal_is_half_full(&capture->recording->store->journal);
}

/* Its thread may be preempted before it releases the record, which must not be listed as unfinished
 * meanwhile. */
static void note_recorded(struct open_call *call) {
    atomic_store_explicit(&call->recorded_use, call->uses, memory_order_release);
}

void timing_record_call(struct open_call *call, enum call_outcome outcome, uint64_t duration) {
    const uint64_t start = clock_now() - duration;
    struct timing *timing = enter();
    if (!timing)
        return;
    note_recorded(call);
    const uint64_t every = timing->recorder->settings.trace_every;
    struct capture capture;
    if (random_one_in(&timing->calls_due, every) &&
        capture_below_native(&capture, timing->recorder, EVENT_TRACE,
                             outcome ? raw_marker(MARKER_THREW) : 0)) {
        capture_count_as(&capture, NULL, 0,
                         (struct timed_amount){gets_time(&capture, duration) ? start : 0, 1, duration,
                                               duration >= MILLISECOND, cpu_share(call, duration)});
        capture_end(&capture);
    }
    gate_leave(&timing_gate);
}

static bool is_within_rate(struct timing *timing, uint64_t now) {
    const uint32_t limit = timing->recorder->settings.events[EVENT_SPAN].rate_limit;
    if (limit && atomic_exchange(&timing->span_second, now / SECOND) != now / SECOND)
        timing->spans_in_second = 0;
    return !limit || timing->spans_in_second++ < limit;
}

void timing_record_span(struct open_call *span_or_null, const char *name, uint64_t start, uint64_t duration) {
    struct timing *timing = enter();
    if (!timing)
        return;
    if (span_or_null)
        note_recorded(span_or_null);
    const struct hotspot *vm = timing->recorder->vm;
    const uintptr_t thread = span_or_null ? 0 : hotspot_current_thread(vm);
    const struct open_call *span =
        span_or_null ? span_or_null
                     : &(struct open_call){.virtual_id = thread && thread_carries_virtual(vm, thread)
                                                             ? thread_running_id(vm, thread)
                                                             : 0,
                                           .tid = own_caller()->tid};
    struct capture capture;
    if (timing->recorder->settings.timed && is_within_rate(timing, clock_now()) &&
        capture_owner(&capture, timing->recorder, EVENT_SPAN, span, duration)) {
        struct store *store = capture.recording->store;
        const raw_frame leaf = span_name_frame(store, name, duration);
        if (gets_time(&capture, duration))
            capture_count_as(&capture, &leaf, 1,
                             (struct timed_amount){start ? start : 1, 0, duration ? duration : 1, true,
                                                   cpu_share(span, duration)});
        else
            store_lose(store, EVENT_SPAN, 1);
        capture_end(&capture);
    }
    gate_leave(&timing_gate);
}

/* The engine */

static void keep_durations(const struct timed_name *name, enum call_outcome outcome, uint64_t duration,
                           uint64_t count, void *context) {
    struct timing *timing = context;
    struct recording *recording = recorder_recording(timing->recorder);
    const struct duration_tally tally = {name->text, name->event, outcome, .duration = duration};
    const uint32_t row = ROW_INTERN_BY(&recording->duration_index, &recording->durations, &tally,
                                       offsetof(struct duration_tally, count));
    if (recording->duration_index.out_of_memory)
        timing->uncounted += count;
    else
        recording->durations.items[row].count += count;
}

static void describe_shortfall(struct timing *timing) {
    const struct store *store = recorder_recording(timing->recorder)->store;
    const uint64_t spans = store->totals[EVENT_SPAN].lost;
    char *text = timing->source.info.shortfall;
    const size_t size = sizeof timing->source.info.shortfall;
    *text = '\0';
    if (timing->uncounted)
        snprintf(text, size,
                 "%" PRIu64 " calls and spans are missing from the percentiles, for lack of memory",
                 timing->uncounted);
    else if (open_calls->refused)
        snprintf(
            text, size,
            "Over %d calls and spans were open at once. Further calls could not be seen as unfinished, and "
            "further spans were only labels. Is every span closed?",
            MAX_OPEN_CALLS);
    else if (spans)
        snprintf(text, size,
                 "%" PRIu64 " short spans were counted but not recorded, because they came too fast", spans);
    else if (timing->left_open)
        snprintf(text, size,
                 "%" PRIu32 " spans of virtual threads were open from before the run to its end, and are "
                 "left out. Is every span closed?",
                 timing->left_open);
    else if (open_calls->closed_elsewhere)
        snprintf(text, size,
                 "%" PRIu64 " spans were closed by another thread than the one that opened them. Their "
                 "samples are those of the first, which may have done other work meanwhile",
                 open_calls->closed_elsewhere);
}

static void drain(struct timing *timing) {
    ticks_calibrate();
    durations_drain(keep_durations, timing);
    const uint64_t now = clock_now(),
                   period = SHORTEST_DRAIN_PERIOD + (now - timing->started) / DRAINS_PER_AGE;
    timing->drain_due = now + (period < LONGEST_DRAIN_PERIOD ? period : LONGEST_DRAIN_PERIOD);
}

static void maintain(struct source *source) {
    struct timing *timing = (struct timing *)source;
    if (open_calls && clock_now() >= timing->drain_due)
        drain(timing);
}

static void flush(struct source *source) {
    struct timing *timing = (struct timing *)source;
    if (!open_calls)
        return;
    drain(timing);
    timing->listed_in = recorder_recording(timing->recorder);
    timing->listed_in->unfinished.count = timing->first_unfinished;
    timing->left_open = unfinished_list(timing->recorder, timing->lists_from);
    if (timing_is_on())
        unfinished_drop_ended(timing->listed_in, timing->first_unfinished);
    describe_shortfall(timing);
}

static void resume(struct source *source, struct recorder *recorder) {
    ((struct timing *)source)->recorder = recorder;
    gate_open(&timing_gate, source);
}

/* With the gate closed, no call can be listed as unfinished and then end within the run. */
static bool pause_timing(struct source *source) {
    struct timing *timing = (struct timing *)source;
    if (!timing->recorder)
        return true;
    if (!gate_replace(&timing_gate, NULL))
        return false;
    flush(source);
    timing->recorder = NULL;
    return true;
}

static bool stop(struct source *source) {
    const bool unused = pause_timing(source);
    if (unused)
        free(source);
    return unused;
}

static void carry_over(struct source *source, const struct recording *past) {
    struct timing *timing = (struct timing *)source;
    if (timing->listed_in == past)
        unfinished_drop_ended(timing->listed_in, timing->first_unfinished);
    timing->listed_in = NULL;
    timing->first_unfinished = 0;
}

static void forget(const struct timed_name *name, enum call_outcome outcome, uint64_t duration,
                   uint64_t count, void *context) {
    (void)name, (void)outcome, (void)duration, (void)count, (void)context;
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    (void)java, (void)info;
    static bool watches_forks;
    struct timing *timing = malloc(sizeof *timing);
    if (!timing) {
        fail_memory(error);
        return NULL;
    }
    watches_forks = watches_forks || pthread_atfork(NULL, NULL, close_gate_in_child) == 0;
    const uint64_t lists_from = unfinished_drop_open_spans(recorder_recording(recorder));
    *timing = (struct timing){{.maintain = maintain, flush, stop, pause_timing, resume, carry_over},
                              .started = clock_now(),
                              .lists_from = lists_from,
                              .first_unfinished = recorder_recording(recorder)->unfinished.count};
    if (recorder->settings.trace_every > 1 && recorder->settings.events[EVENT_TRACE].is_wanted)
        snprintf(timing->source.info.choice, sizeof info->choice,
                 "One in %" PRIu64
                 " of the calls that reach their threshold is recorded. The percentiles count all",
                 recorder->settings.trace_every);
    durations_drain(forget, NULL); /* those of a parent process, or that ended just after the last run */
    if (open_calls)
        open_calls->refused = open_calls->closed_elsewhere = 0;
    resume(&timing->source, recorder);
    return &timing->source;
}

const struct source_kind timing_source = {sampled_events, NULL, start};

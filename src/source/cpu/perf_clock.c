#include "source/cpu/perf_clock.h"

#include "base/proc.h"
#include "perf/counter.h"
#include "source/perf_ring.h"

#include <stdlib.h>
#include <unistd.h>

/* The words of a sample in the ring. Its time is the event's count: how long the thread had run. */
enum { WORD_HEADER, WORD_TIME, WORD_DEPTH, WORD_FRAMES };

/* With the kernel's mark before the frames, and its three-word note of an earlier loss. */
enum { MAX_RECORD_BYTES = (WORD_FRAMES + 1 + MAX_KERNEL_FRAMES + 3) * sizeof(uint64_t) };

bool perf_can_trap(void) {
    if (!sigtrap_is_safe())
        return false;
    char *status = read_whole_file(proc_path(PROC_SELF, "status").text, NULL);
    const char *tracer = status ? proc_status_field(status, "TracerPid") : NULL;
    const bool untraced = tracer && *tracer == '0';
    free(status);
    return untraced;
}

bool perf_clock_open(struct perf_clock *clock, const struct perf_plan *plan, pid_t tid, uint64_t first_period,
                     uint64_t token) {
    const bool traps = plan->signal == SIGTRAP;
    const struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = first_period,
        .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN,
        .disabled = true,
        .exclude_kernel = plan->user_only,
        .exclude_user = plan->kernel_only,
        .exclude_callchain_kernel = !plan->kernel_frames || plan->user_only,
        .exclude_callchain_user = true,
        .watermark = true, /* nobody polls the ring, so wake as seldom as possible */
        .wakeup_watermark = (uint32_t)getpagesize(),
        .sigtrap = traps,
        .remove_on_exec = traps,
        .sig_data = traps ? token : 0,
    };
    *clock = (struct perf_clock){.has_first_period = true, .index = period_first_index()};
    return perf_counter_open(&clock->counter, &attributes, tid, -1,
                             (struct perf_delivery){1, traps ? 0 : plan->signal});
}

void perf_clock_enable(const struct perf_clock *clock) {
    perf_counter_control(&clock->counter, PERF_EVENT_IOC_ENABLE, NULL);
}

void perf_clock_disable(const struct perf_clock *clock) {
    perf_counter_control(&clock->counter, PERF_EVENT_IOC_DISABLE, NULL);
}

/* 0 if it cannot be told. */
static uint64_t time_run(const struct perf_clock *clock) {
    uint64_t time = 0;
    perf_counter_read(&clock->counter, &time, 1);
    return time;
}

static bool set_full_period(struct perf_clock *clock, const struct perf_plan *plan) {
    return !atomic_exchange(&clock->has_first_period, false) ||
           perf_counter_control(&clock->counter, PERF_EVENT_IOC_PERIOD, &plan->period.real);
}

void perf_clock_adjust(struct perf_clock *clock, const struct perf_plan *plan) {
    if (clock->has_first_period && time_run(clock) > 2 * plan->period.real)
        set_full_period(clock, plan);
}

/* The kernel's frames are in the workspace. */
static void count_samples(struct perf_clock *clock, struct period period, struct capture *capture,
                          size_t kernel_depth, uint64_t samples) {
    const uint64_t count = period_take(period, &clock->index, samples);
    capture_count(capture, (raw_frame *)capture->trace.workspace, kernel_depth, count, count * period.asked);
}

/* Returns the number of samples that fell due between the ring's tail and `head`, including those that a full
 * ring had no room for. With a capture, it also records each under that stack. It does not move the tail. */
static uint64_t tally_ring(struct perf_clock *clock, uint64_t head, struct period period,
                           struct capture *capture_or_null) {
    const struct perf_counter *counter = &clock->counter;
    const uint64_t tail = counter->ring->data_tail;
    uint64_t count = 0, due = 0;
    for (uint64_t at = tail; at < head; at = record_after(counter, at)) {
        const uint64_t time = record_word(counter, at, WORD_TIME);
        /* Until the handler first runs, the event repeats its short first period, so some are not due. */
        if (record_type(counter, at) != PERF_RECORD_SAMPLE || (!clock->begun && time < due))
            continue;
        due = (count && !clock->begun ? due : time) + period.real;
        count++;
        if (capture_or_null)
            count_samples(
                clock, period, capture_or_null,
                record_kernel_frames(counter, at, WORD_DEPTH, (raw_frame *)capture_or_null->trace.workspace),
                1);
    }
    /* A long system call fills the ring. The kernel would report what did not fit only with a later sample,
     * which may never come, so the event's own time tells. */
    const uint64_t now = count && head - tail > ring_bytes(counter) - MAX_RECORD_BYTES ? time_run(clock) : 0;
    const uint64_t unwritten = now > due ? (now - due) / period.real + 1 : 0;
    if (unwritten && capture_or_null)
        count_samples(clock, period, capture_or_null, 0, unwritten);
    return count + unwritten;
}

uint64_t perf_clock_close(struct perf_clock *clock, const struct perf_plan *plan) {
    struct perf_counter *counter = &clock->counter;
    const uint64_t undelivered =
        counter->ring ? tally_ring(clock, ring_head(counter), plan->period, NULL) : 0;
    perf_counter_close(counter);
    return period_take(plan->period, &clock->index, undelivered);
}

void perf_clock_take(struct perf_clock *clock, const struct perf_plan *plan, struct recorder *recorder,
                     const siginfo_t *info, const ucontext_t *context) {
    struct perf_counter *counter = &clock->counter;
    if (!counter->ring || ring_head(counter) == counter->ring->data_tail)
        return;
    if (clock->has_first_period && !set_full_period(clock, plan)) {
        /* The application has closed our descriptor. Unmapping ends an event that would fire too often. */
        perf_counter_close(counter);
        recorder_lose(recorder, EVENT_CPU, 1);
        return;
    }
    uint64_t head = ring_head(counter);
    const uint64_t count = tally_ring(clock, head, plan->period, NULL);
    struct capture capture;
    const struct interruption interruption = {info, context, (count - 1) * plan->period.real};
    if (count && capture_interrupted(&capture, recorder, EVENT_CPU, interruption, count)) {
        /* What fell due during the walk shares its stack. If each led to another walk, a thread whose stack
         * takes longer to walk than the period would never run again. */
        head = ring_head(counter);
        tally_ring(clock, head, plan->period, &capture);
        capture_end(&capture);
    }
    clock->begun = true;
    ring_release(counter, head);
}

#include "perf/registers.h"
#include "source/events/counts.h"
#include "source/held_back.h"
#include "source/perf_registers.h"
#include "source/perf_ring.h"
#include "source/signals.h"

enum {
    MAX_RECORD_BYTES =
        (1 + READING_HEAD + MAX_PERF_EVENTS + 2 + MAX_KERNEL_FRAMES + 3 + MAX_KEPT_REGISTERS + 3) * 8,
    SAME_FRAME_BYTES = 256, /* less than a signal's frame */
    LONGEST_INSTRUCTION = 16,
    /* An event's period is raised after 16 signals at one place that only our handler caused, or after 4096
     * that it may have caused. */
    FEEDBACK_LIMIT = 4096,
    FEEDBACK_OF_OWN_WORK = FEEDBACK_LIMIT / 16,
    PERIOD_AFTER_FEEDBACK = 1009,
};

/* One signal's work. The stack is walked once, when the first sample needs it. */
struct signal_work {
    struct thread_counters *thread;
    struct counter_plan *plan;
    const siginfo_t *info;
    const ucontext_t *context;
    bool has_moved;        /* the thread has moved since the last signal, or another engine has sampled it */
    bool counted_own_work; /* some event has counted our own work */
    bool has_tried, is_capturing;
    uint32_t labels; /* before the registers' */
    struct capture capture;
};

/* For the caller to add registers and kernel frames to. NULL if the thread is not wanted. */
static struct capture *capture_for(struct signal_work *work, uint32_t event) {
    if (!work->has_tried) {
        /* With SIGTRAP, a record's registers have shown that it is from here. */
        const bool is_from_here =
            work->plan->traps && work->plan->settings.events[event].kind != PERF_HARDWARE;
        work->is_capturing =
            capture_interrupted(&work->capture, work->plan->recorder, EVENT_PERF + event,
                                (struct interruption){is_from_here ? NULL : work->info, work->context, 0}, 1);
        work->labels = work->capture.key.labels;
    }
    work->has_tried = true;
    work->capture.key.labels = work->labels;
    return work->is_capturing ? &work->capture : NULL;
}

static void charge(struct signal_work *work, uint32_t event, const struct counts *counts, uint64_t samples,
                   size_t kernel_depth) {
    struct capture *capture = &work->capture;
    samples = period_take(work->plan->periods[event], &work->thread->states[event].index, samples);
    for (uint32_t i = event; i < counts_end_of_group(&work->plan->settings, event); i++) {
        const uint64_t gain = counts_advance(&work->thread->states[i], counts->of[i]);
        capture->key.event = (uint16_t)(EVENT_PERF + i);
        if (gain && work->is_capturing)
            capture_count(capture, (raw_frame *)capture->trace.workspace, kernel_depth,
                          gain < samples ? gain : samples, gain);
    }
}

static uint64_t sampled_register(const struct signal_work *work, uint32_t event, uint64_t record,
                                 uint64_t chain, unsigned bit) {
    const struct perf_counter *counter = &work->thread->counters[event];
    const uint64_t abi = chain + 1 + record_word(counter, record, chain);
    return record_word(counter, record, abi)
               ? record_word(counter, record, abi + 1 + register_place(work->plan->registers, bit))
               : 0;
}

/* Its signal comes in the kernel's trampoline, which cannot be unwound, so the walk starts where that leads.
 */
static void capture_after_return(struct signal_work *work, uint32_t event, uint64_t record, uint64_t chain) {
    ucontext_t *context = (ucontext_t *)work->context;
    const uint64_t pc = register_exchange(context, SAMPLED_PC,
                                          sampled_register(work, event, record, chain, SAMPLED_PC)),
                   sp = register_exchange(context, SAMPLED_SP,
                                          sampled_register(work, event, record, chain, SAMPLED_SP));
    capture_for(work, event);
    register_exchange(context, SAMPLED_PC, pc);
    register_exchange(context, SAMPLED_SP, sp);
}

static void charge_record(struct signal_work *work, uint32_t event, uint64_t record, uint64_t chain,
                          const struct counts *counts) {
    const struct perf_settings *settings = &work->plan->settings;
    if (settings->events[event].kind == PERF_UPROBE && settings->events[event].code.config[0])
        capture_after_return(work, event, record, chain);
    struct capture *capture = capture_for(work, event);
    for (uint32_t i = 0; capture && i < settings->register_count; i++)
        label_register(
            capture, settings->registers[i],
            sampled_register(work, event, record, chain, named_registers[settings->registers[i]].bit));
    charge(work, event, counts, 1,
           capture ? record_kernel_frames(&work->thread->counters[event], record, chain,
                                          (raw_frame *)capture->trace.workspace)
                   : 0);
}

enum origin { FROM_HERE, FROM_OUR_HANDLER, FROM_ELSEWHERE /* where the signal was blocked */ };

static bool is_near(uint64_t a, uint64_t b, uint64_t distance) {
    return a - b + distance <= 2 * distance;
}

/* A uprobe's signal comes one instruction late, and that of an interrupt may come later still. A system call
 * that is to restart has moved its pc back. */
static enum origin origin_of(const struct signal_work *work, uint32_t event, uint64_t record,
                             uint64_t chain) {
    const uint64_t sp = sampled_register(work, event, record, chain, SAMPLED_SP),
                   pc = sampled_register(work, event, record, chain, SAMPLED_PC),
                   own_sp = context_register(work->context, DWARF_SP);
    const bool in_same_frame = is_near(sp, own_sp, SAME_FRAME_BYTES),
               at_same_code = is_near(pc, context_register(work->context, DWARF_PC), LONGEST_INSTRUCTION);
    const stack_t *alternate = &work->context->uc_stack;
    const bool in_this_handler = sp > (uintptr_t)__builtin_frame_address(0) && sp < (uintptr_t)work->context;
    const bool is_deeper = sp < own_sp || sp - (uintptr_t)alternate->ss_sp < alternate->ss_size;
    const enum perf_kind kind = work->plan->settings.events[event].kind;
    /* A loop that masks the signal gets each one at the same place, as if nothing had run in between. */
    const bool may_be_masked = (kind == PERF_CLOCK || kind == PERF_HARDWARE || kind == PERF_FAULT) &&
                               !is_own_code((const void *)pc) &&
                               signal_was_held_back(work->info, work->context, 0);
    if (!in_same_frame && !may_be_masked &&
        (in_this_handler || (is_deeper && signals_last_here(work->context))))
        return FROM_OUR_HANDLER;
    if (!work->plan->traps || kind == PERF_HARDWARE)
        return FROM_HERE;
    const bool may_be_late = kind == PERF_UPROBE || kind == PERF_CLOCK;
    return (may_be_late ? in_same_frame || at_same_code : in_same_frame && at_same_code) ? FROM_HERE
                                                                                         : FROM_ELSEWHERE;
}

/* If each signal caused the event again, the thread would never make progress. When the kernel causes the
 * event in delivering our signal, that looks just like a tight loop in the application. */
static void break_feedback(struct signal_work *work, uint32_t event, bool some_ours, bool some_theirs) {
    struct counter_state *state = &work->thread->states[event];
    struct perf_counter *counter = &work->thread->counters[event];
    const struct perf_spec *spec = &work->plan->settings.events[event];
    const bool may_be_feedback = state->period < PERIOD_AFTER_FEEDBACK &&
                                 (spec->code.type == PERF_TYPE_TRACEPOINT || spec->kind == PERF_KPROBE ||
                                  (spec->kind == PERF_IN_KERNEL && !work->plan->traps));
    const bool is_programs = work->has_moved || (some_theirs && !may_be_feedback);
    state->feedback_score = is_programs ? 0 : state->feedback_score + (some_ours ? FEEDBACK_OF_OWN_WORK : 1);
    if (state->feedback_score < FEEDBACK_LIMIT)
        return;
    state->feedback_score = 0;
    state->period = state->period < PERIOD_AFTER_FEEDBACK ? PERIOD_AFTER_FEEDBACK : 2 * state->period + 1;
    work->plan->slowed |= 1U << event;
    if (!work->thread->has_descriptors ||
        !perf_counter_control(counter, PERF_EVENT_IOC_PERIOD, &state->period))
        perf_counter_close(counter);
}

static void leave_out(struct signal_work *work, uint32_t event, const struct counts *counts) {
    for (uint32_t i = event; i < counts_end_of_group(&work->plan->settings, event); i++)
        counts_advance(&work->thread->states[i], counts->of[i]);
    work->counted_own_work = true;
}

static bool is_full(const struct perf_counter *counter) {
    return ring_head(counter) - counter->ring->data_tail > ring_bytes(counter) - MAX_RECORD_BYTES;
}

/* A long system call, or our own walk, can fill the ring. Then `now_or_null` tells what did not fit. */
static void take_ring(struct signal_work *work, uint32_t event, uint64_t head,
                      const struct counts *now_or_null) {
    const struct perf_counter *counter = &work->thread->counters[event];
    struct counter_state *state = &work->thread->states[event];
    const bool was_full = is_full(counter);
    bool some_ours = false, some_theirs = false, after_gap = false;
    enum origin origin = FROM_ELSEWHERE;
    for (uint64_t at = counter->ring->data_tail; at < head; at = record_after(counter, at)) {
        after_gap |= record_type(counter, at) == PERF_RECORD_LOST;
        if (record_type(counter, at) != PERF_RECORD_SAMPLE)
            continue;
        struct counts counts;
        const uint64_t chain = counts_in_record(counter, at, work->plan, event, &counts);
        origin = work->context ? origin_of(work, event, at, chain) : FROM_ELSEWHERE;
        if (origin == FROM_ELSEWHERE || (after_gap && counts.of[event] > state->counted + state->period))
            counts_leave_unplaced(work->thread, work->plan, event, &counts);
        else if (origin == FROM_HERE)
            charge_record(work, event, at, chain, &counts);
        else
            leave_out(work, event, &counts);
        *(origin == FROM_OUR_HANDLER || !work->context ? &some_ours : &some_theirs) = true;
        after_gap = false;
    }
    if (was_full && now_or_null && origin == FROM_OUR_HANDLER)
        leave_out(work, event, now_or_null);
    if (was_full && now_or_null && origin == FROM_HERE &&
        now_or_null->of[event] >= state->counted + state->period) {
        capture_for(work, event);
        charge(work, event, now_or_null, (now_or_null->of[event] - state->counted) / state->period, 0);
    }
    ring_release(counter, head);
    break_feedback(work, event, some_ours, some_theirs);
}

static uint64_t digest(const ucontext_t *context_or_null) {
    uint64_t sum = 0;
    for (unsigned i = 0; context_or_null && i < DWARF_REGISTERS; i++)
        sum = (sum + context_register(context_or_null, i)) * UINT64_C(0x9e3779b97f4a7c15);
    return sum;
}

/* What a group has counted during the walk, such as faults in the store, is not the application's. */
static void skip_own_work(struct thread_counters *thread, struct counter_plan *plan, uint32_t event,
                          const struct counts *before) {
    struct counts after = *before;
    counts_read(thread, plan, event, &after);
    for (uint32_t i = event; i < counts_end_of_group(&plan->settings, event); i++)
        thread->states[i].counted += after.of[i] > before->of[i] ? after.of[i] - before->of[i] : 0;
}

static void reset_feedback_of_idle_events(struct thread_counters *thread, uint32_t count,
                                          const uint64_t *heads) {
    for (uint32_t event = 0; event < count; event++)
        if (!heads[event])
            thread->states[event].feedback_score = 0;
}

void counter_samples_take(struct thread_counters *thread, struct counter_plan *plan, const siginfo_t *info,
                          const ucontext_t *context) {
    const struct perf_settings *settings = &plan->settings;
    const uint64_t here = digest(context);
    const int last_signal = context ? signals_last_here(context) : 0;
    struct signal_work work = {thread, plan, info, context,
                               .has_moved = here != thread->last_context ||
                                            (last_signal && last_signal != info->si_signo)};
    thread->last_context = here;
    uint64_t heads[MAX_PERF_EVENTS] = {0};
    struct counts before = {{0}};
    unsigned was_read = 0;
    for (uint32_t event = 0; event < settings->count; event = counts_end_of_group(settings, event)) {
        const struct perf_counter *counter = &thread->counters[event];
        if (!counter->ring || ring_head(counter) == counter->ring->data_tail)
            continue;
        heads[event] = ring_head(counter);
        if ((settings->events[event].leader_samples || is_full(counter)) &&
            counts_read(thread, plan, event, &before))
            was_read |= 1U << event;
    }
    for (uint32_t event = 0; event < settings->count; event++)
        if (heads[event])
            take_ring(&work, event, heads[event], was_read >> event & 1 ? &before : NULL);
    if (!work.counted_own_work)
        reset_feedback_of_idle_events(thread, settings->count, heads);
    if (work.is_capturing)
        capture_end(&work.capture);
    for (uint32_t event = 0; event < settings->count; event++)
        if (was_read >> event & 1 && settings->events[event].leader_samples)
            skip_own_work(thread, plan, event, &before);
}

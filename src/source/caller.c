#include "source/caller.h"

#include "sigsafe/label_table.h"

uint32_t capture_skip_module(const struct capture *capture, uint32_t at, uintptr_t low) {
    const struct trace *trace = &capture->trace;
    while (at < trace->depth && raw_tag(trace->frames[at]) == RAW_NATIVE &&
           capture->recording->modules->items[raw_id(trace->frames[at])].low == low)
        at++;
    return at;
}

/* The leaf replaces our own frames. A block that the C library allocates for us is not counted: it is not the
 * program's, and our free of it would bypass the hooks. */
static bool keep_programs_frames(struct capture *capture, uintptr_t libc) {
    const uintptr_t own = (uintptr_t)own_code_begin;
    struct trace *trace = &capture->trace;
    const uint32_t caller = capture_skip_module(capture, 1, own),
                   beyond_libc = capture_skip_module(capture, caller, libc);
    if (capture_skip_module(capture, beyond_libc, own) > beyond_libc)
        return false;
    memmove(trace->frames + 1, trace->frames + caller, (trace->depth - caller) * sizeof *trace->frames);
    trace->depth -= caller - 1;
    if (trace->overrun && trace->depth < capture->recorder->settings.cut_depth) {
        trace->overrun = false;
        trace_push(trace, raw_marker(MARKER_TRUNCATED));
    }
    capture_keep_trace(capture);
    return true;
}

/* 0 unless the stack is all native, and short enough. */
static uint32_t count_return_slots(const struct trace *trace) {
    return trace->depth > 2 && trace->depth <= MOST_RETURN_SLOTS && !trace->overrun &&
                   raw_tag(trace->frames[trace->depth - 1]) == RAW_NATIVE
               ? trace->depth - 2
               : 0;
}

__attribute__((noinline)) static sample_handle walk(const struct hooked_call *call,
                                                    struct registers *registers,
                                                    struct cached_thread *cached_or_null,
                                                    const struct stack_top *top) {
    const uintptr_t thread = hotspot_current_thread(call->recorder->vm);
    const sample_handle earlier = cached_or_null && !thread ? stack_cache_latest(cached_or_null) : 0;
    struct capture capture;
    if (!capture_same_thread(&capture, call->recorder, earlier) &&
        !capture_thread(&capture, call->recorder, call->event, thread, 0, 1))
        return 0;
    capture_set_holder(&capture, call->holder);
    uintptr_t slots[MOST_RETURN_SLOTS] = {0};
    capture.trace.return_slots = cached_or_null ? slots : NULL;
    trace_push(&capture.trace, raw_marker(call->leaf));
    walk_stack(&capture.recording->walker, thread, registers, &capture.trace);
    const uint32_t slot_count =
        thread_anchor_sp(call->recorder->vm, thread) ? 0 : count_return_slots(&capture.trace);
    const sample_handle sample =
        keep_programs_frames(&capture, call->libc) ? capture_count(&capture, NULL, 0, 0, 0) : 0;
    capture_end(&capture);
    if (sample && cached_or_null)
        stack_cache_add(cached_or_null, top, sample, slots + 1, slot_count);
    return sample;
}

/* Labels and the like can change from one call to the next. */
static bool depends_on_stack_alone(const struct sampling_settings *settings) {
    return !settings->by_cpu && !settings->by_policy && !settings->filter.active && !label_table_if_any();
}

sample_handle caller_sample(const struct hooked_call *call) {
    uintptr_t pc, sp;
    READ_PC_AND_SP(pc, sp);
    const struct stack_top top = {sp, call->caller, call->leaf};
    struct cached_thread *cached = call->cache && depends_on_stack_alone(&call->recorder->settings)
                                       ? stack_cache_enter(call->cache, call->time)
                                       : NULL;
    sample_handle sample = cached ? stack_cache_find(cached, &top) : 0;
    if (!handle_is_of(sample, recorder_recording(call->recorder)->serial)) {
        struct registers registers;
        registers_from_frame(&registers, pc, sp, (uintptr_t)__builtin_frame_address(0));
        struct fault_mask mask;
        peek_unblock_faults(&mask);
        sample = walk(call, &registers, cached, &top);
        peek_restore_faults(&mask);
    }
    stack_cache_leave(cached);
    return sample;
}

#include "source/trace/unfinished.h"

#include "source/read_labels.h"
#include "source/trace/call_labels.h"
#include "source/trace/timing.h"

#include <stdlib.h>

uint16_t share_of_cpu(const struct open_call *call, uint64_t cpu_time, uint64_t duration) {
    if (!call->cpu_before || !cpu_time || !duration)
        return 0;
    const uint64_t used = cpu_time > call->cpu_before ? cpu_time - call->cpu_before : 0;
    return used >= duration ? WHOLE_SHARE
                            : (uint16_t)(1 + (double)used / (double)duration * (WHOLE_SHARE - 1));
}

/* async-profiler's tags may all differ, as ids do. */
raw_frame span_name_frame(struct store *store, const char *name, uint64_t age) {
    const char *kept =
        timed_name_if_any(EVENT_SPAN, name, 0) || store_has_room_for_ids(store, age) ? name : LABEL_OVERFLOW;
    return raw_make(RAW_MARKER, store_name(store, kept, strlen(kept) + 1), MARKER_NOTE);
}

static bool is_own(const struct hotspot *vm, const struct open_call *call) {
    const struct caller *caller = pthread_getspecific(open_calls->own_caller);
    return call->virtual_id ? thread_running_id(vm, hotspot_current_thread(vm)) == call->virtual_id
                            : caller && caller->tid == call->tid;
}

bool capture_owner(struct capture *capture, struct recorder *recorder, unsigned event,
                   const struct open_call *call, uint64_t age) {
    const struct hotspot *vm = recorder->vm;
    const bool own = is_own(vm, call), is_unmounted = call->virtual_id && !own;
    if (is_unmounted ? !capture_unmounted(capture, recorder, event,
                                          &(struct identity){.is_virtual = true, .name = ""}, 1)
                     : !capture_thread(capture, recorder, event,
                                       own ? hotspot_current_thread(vm) : threads_find(vm, call->tid),
                                       own ? 0 : call->tid, 1))
        return false;
    struct store *store = capture->recording->store;
    if (is_unmounted)
        capture->key.labels = read_virtual_labels(store, call->virtual_id);
    if (event == EVENT_SPAN && recorder->settings.with_ids)
        capture->key.labels = add_own_labels(store, capture->key.labels, call, age);
    else if (is_unmounted)
        capture->key.labels = add_virtual_call_labels(store, capture->key.labels, call->virtual_id,
                                                      recorder->settings.with_ids);
    return true;
}

/* The name as the walker stores it, without a descriptor. Gives its size. */
static size_t spell_method(const char *text, char *out) {
    const size_t size = strlen(text), dot = (size_t)(strrchr(text, '.') - text);
    for (size_t i = 0; i < size; i++)
        out[i] = (char)(i == dot ? '\0' : text[i] == '.' ? '/' : text[i]);
    out[size] = out[size + 1] = '\0';
    return size + 2;
}

/* Keeps the method's frame and its callers. `inner` more calls of the same method are open above this one. */
static bool cut_to_method(struct capture *capture, const char *method, size_t size, uint32_t inner) {
    struct trace *trace = &capture->trace;
    for (uint32_t at = 0; at < trace->depth; at++) {
        const raw_frame frame = trace->frames[at];
        if (!raw_is_java(frame) || !raw_id(frame))
            continue;
        const struct key name = table_key(&capture->recording->store->names, raw_id(frame));
        if (name.size >= size && memcmp(name.bytes, method, size - 1) == 0 && inner-- == 0) {
            memmove(trace->frames, trace->frames + at, (trace->depth -= at) * sizeof *trace->frames);
            return true;
        }
    }
    return false;
}

enum sighting { NOT_WALKED, ON_STACK, NOT_ON_STACK };

/* The callers are known if the thread stands still outside Java code. Otherwise the stack is the method
 * alone. */
static enum sighting find_on_stack(struct capture *capture, const struct open_call *call, uint32_t inner) {
    const struct hotspot *vm = capture->recorder->vm;
    struct trace *trace = &capture->trace;
    const uintptr_t thread = call->virtual_id ? 0 : threads_find(vm, call->tid);
    const uint64_t cpu_time = clock_read(thread_cpu_clock(call->tid));
    if (thread_anchor_sp(vm, thread))
        walk_java_frames(&capture->recording->walker, thread, trace);
    const bool was_walked = trace->depth && !trace->overrun &&
                            (is_own(vm, call) || cpu_time == clock_read(thread_cpu_clock(call->tid)));
    const size_t size = spell_method(call->name->text, trace->workspace);
    if (was_walked && cut_to_method(capture, trace->workspace, size, inner))
        return ON_STACK;
    bool is_whole = was_walked && open_call_of(call->token);
    for (uint32_t at = 0; at < trace->depth; at++)
        is_whole &= raw_tag(trace->frames[at]) != RAW_MARKER && raw_id(trace->frames[at]);
    trace->depth = trace->overrun = 0;
    trace_push(trace, raw_java(RAW_INTERPRETED, store_name(capture->recording->store, trace->workspace, size),
                               0, 0));
    return is_whole ? NOT_ON_STACK : NOT_WALKED;
}

/* Sets the entry, unless it is not to be recorded. Returns false for a call that ended without reporting it,
 * as when its stack overflowed. */
static bool find_entry(struct recorder *recorder, const struct open_call *call, uint64_t duration,
                       uint32_t inner, uint32_t *entry) {
    const bool is_span = call->name->event == EVENT_SPAN;
    struct capture capture;
    if (duration < call->name->threshold ||
        !capture_owner(&capture, recorder, call->name->event, call, duration))
        return true;
    if (!is_span && find_on_stack(&capture, call, inner) == NOT_ON_STACK) {
        capture_end(&capture);
        return false;
    }
    capture_keep_trace(&capture);
    const raw_frame leaves[] = {
        is_span ? span_name_frame(capture.recording->store, call->name->text, duration) : 0,
        raw_marker(MARKER_UNFINISHED)};
    *entry = handle_entry(capture_count(&capture, leaves + !is_span, 1 + is_span, 0, 0));
    capture_end(&capture);
    return true;
}

static int by_thread_and_latest_first(const void *left, const void *right) {
    const struct open_call *a = left, *b = right;
    if (a->tid != b->tid)
        return a->tid < b->tid ? -1 : 1;
    if (a->name != b->name)
        return a->name->number < b->name->number ? -1 : 1;
    return (a->start < b->start) - (a->start > b->start);
}

/* A span that was never closed, of a thread that has ended, is not running. */
static bool is_running(const struct open_call *call) {
    return call->name && call->recorded_use != call->uses &&
           (call->name->event == EVENT_SPAN || call->run == tracing_run) &&
           (call->virtual_id || clock_read(thread_cpu_clock(call->tid)));
}

uint32_t unfinished_list(struct recorder *recorder, uint64_t run_start) {
    const uint32_t used = open_calls->used;
    struct open_call *calls = used ? pages_reserve(used * sizeof *calls) : NULL;
    uint32_t count = 0, left_out = 0;
    for (uint32_t i = 0; calls && i < used; i++)
        count += open_call_read(open_calls->records[i].token, &calls[count]) && is_running(&calls[count]);
    const uint64_t ticks = ticks_now(), now = clock_now();
    if (count)
        qsort(calls, count, sizeof *calls, by_thread_and_latest_first);
    for (uint32_t i = 0, inner = 0; i < count; i++) {
        const struct open_call *call = &calls[i];
        const uint64_t duration = ticks_between(call->start, ticks);
        inner = i && call[-1].tid == call->tid && call[-1].name == call->name ? inner + 1 : 0;
        const uint16_t share =
            call->cpu_before ? share_of_cpu(call, clock_read(thread_cpu_clock(call->tid)), duration) : 0;
        struct unfinished_call listed = {
            call->name->text, call->name->event, 0, {now - duration, 1, duration, true, share}, call->token};
        if (call->virtual_id && call->name->event == EVENT_SPAN && now - duration < run_start)
            left_out++;
        else if (find_entry(recorder, call, duration, inner, &listed.entry) &&
                 !ARRAY_PUSH(&recorder_recording(recorder)->unfinished, listed))
            recorder_lose(recorder, call->name->event, 1);
    }
    pages_release(calls, used * sizeof *calls);
    return left_out;
}

void unfinished_drop_ended(struct recording *recording, uint32_t first) {
    uint32_t kept = first;
    for (uint32_t i = first; i < recording->unfinished.count; i++) {
        struct open_call call;
        if (open_call_read(recording->unfinished.items[i].token, &call) && call.recorded_use != call.uses)
            recording->unfinished.items[kept++] = recording->unfinished.items[i];
    }
    recording->unfinished.count = kept;
}

uint64_t unfinished_drop_open_spans(struct recording *recording) {
    uint64_t oldest = clock_now();
    uint32_t kept = 0;
    for (const struct unfinished_call *call = recording->unfinished.items;
         call != ARRAY_END(&recording->unfinished); call++)
        if (call->event != EVENT_SPAN || !open_call_of(call->token))
            recording->unfinished.items[kept++] = *call;
        else if (call->amount.time < oldest)
            oldest = call->amount.time - MILLISECOND; /* its start is worked out anew each time */
    recording->unfinished.count = kept;
    return oldest;
}

uint64_t unfinished_passed(uint64_t age, uint64_t *ticks_then) {
    if (!open_calls)
        return 0;
    const uint64_t ticks = ticks_now(), before = *ticks_then ? *ticks_then : ticks;
    *ticks_then = ticks;
    struct open_call call;
    for (uint32_t i = 0; i < open_calls->used; i++) {
        if (!open_call_read(open_calls->records[i].token, &call) || !call.name)
            continue;
        const uint64_t due = age > call.name->threshold ? age : call.name->threshold;
        if (ticks_between(call.start, before) < due && ticks_between(call.start, ticks) >= due &&
            is_running(&call))
            return due;
    }
    return 0;
}

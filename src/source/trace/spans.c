#include "source/trace/spans.h"

#include "source/trace/timing.h"

/* Without a record, a span is only its label. The token is then the label's scope, with a bit that neither a
 * scope nor a record's token has. */
#define ONLY_A_SCOPE (UINT64_C(1) << 62)

static _Atomic label_pair no_span; /* the label of spans with no value; 0 until one has been opened */

static struct timed_name *name_of(label_pair pair) {
    static struct timed_name *_Atomic by_value[LABEL_TABLE_VALUES];
    struct timed_name *_Atomic *known = &by_value[pair % LABEL_TABLE_VALUES];
    struct timed_name *name = atomic_load_explicit(known, memory_order_acquire);
    if (!name) {
        *known = name = timed_name_for(EVENT_SPAN, scope_value_text(pair), 0);
        no_span = (label_pair)scope_without_value(pair);
    }
    return name;
}

/* Fills all but the name and the scope, with the ids of the span around it. NULL if there is no room. */
static inline struct open_call *open_record(struct caller *caller, uint64_t virtual_id,
                                            struct label_slot **activity) {
    struct open_call *span = caller ? open_call_take(caller) : NULL;
    if (!span)
        return NULL;
    const uint64_t now = ticks_now();
    *activity = virtual_id         ? activity_enter(virtual_id, now)
                : caller->activity ? caller->activity
                                   : activity_of_caller(caller);
    if (!*activity) {
        open_call_release(caller, span);
        return NULL;
    }
    span->start = now;
    span->cpu_before = !virtual_id && timing_is_on() ? cpu_time_before(caller, now) : 0;
    span->virtual_id = virtual_id;
    span->tid = caller->tid;
    span->outer = atomic_load_explicit(&(*activity)->span, memory_order_relaxed);
    span->last_sample = atomic_load_explicit(&(*activity)->last_sample, memory_order_relaxed);
    atomic_store_explicit(&span->handed_as, 0, memory_order_relaxed);
    const struct open_call *outer = open_call_of(span->outer);
    span->ids = outer ? outer->ids : (struct span_ids){0};
    return span;
}

static uint64_t make_innermost(struct open_call *span, struct label_slot *activity) {
    const uint64_t token = open_call_publish(span);
    struct open_call *outer = open_call_of(span->outer);
    if (outer)
        outer->inner = token;
    atomic_store_explicit(&activity->span, token, memory_order_release);
    return token;
}

/* NULL if its thread has ended. */
static struct label_slot *activity_of(const struct caller *caller, const struct open_call *span) {
    return !span->virtual_id && span->tid == caller->tid ? caller->activity
                                                         : activity_find(span->virtual_id, span->tid);
}

/* Asynchronous code closes spans in any order. The one that hides this one then takes over what it has to
 * restore. */
__attribute__((noinline)) static void unlink_hidden(const struct open_call *span) {
    struct open_call *inner = open_call_of(span->inner), *outer = open_call_of(span->outer);
    if (!inner || inner->outer != span->token)
        return;
    inner->outer = span->outer;
    inner->scope = span->scope;
    if (outer)
        outer->inner = span->inner;
}

/* If the span that it has hidden is gone, another thread closed that as this one began. */
static void restore_label(const struct caller *caller, const struct open_call *span) {
    const uint64_t scope =
        span->outer && !open_call_of(span->outer) ? scope_without_value(span->scope) : span->scope;
    if (!span->virtual_id && span->tid == caller->tid)
        scope_leave_own(scope);
    else
        scope_leave(scope);
}

static void close_record(struct caller *caller, struct open_call *span, struct label_slot *activity_or_null) {
    if (activity_or_null && atomic_load_explicit(&activity_or_null->span, memory_order_relaxed) ==
                                atomic_load_explicit(&span->token, memory_order_relaxed)) {
        if (span->name)
            restore_label(caller, span);
        atomic_store_explicit(&activity_or_null->span, span->outer, memory_order_release);
    } else {
        unlink_hidden(span);
    }
    if (span->virtual_id)
        activity_leave(span->virtual_id);
    open_call_release(caller, span);
}

static uint64_t begin(uint64_t virtual_id, label_pair name, const uint8_t *trace_or_null,
                      const uint8_t *span_or_null) {
    const uint64_t scope = scope_enter(virtual_id, name);
    struct timed_name *timed = name ? name_of(name) : NULL;
    struct label_slot *activity;
    struct open_call *span = timed ? open_record(own_caller(), virtual_id, &activity) : NULL;
    if (!span)
        return scope ? scope | ONLY_A_SCOPE : 0;
    span->name = timed;
    span->scope = scope;
    /* In halves, as the caller has just stored them: one wide load would have to wait for both stores. */
    for (size_t at = 0; trace_or_null && at < sizeof span->ids.trace; at += sizeof(uint64_t)) {
        memcpy(span->ids.trace + at, trace_or_null + at, sizeof(uint64_t));
        atomic_signal_fence(memory_order_seq_cst);
    }
    if (trace_or_null || span_or_null)
        memcpy(span->ids.span, span_or_null ? span_or_null : (uint8_t[sizeof span->ids.span]){0},
               sizeof span->ids.span);
    return make_innermost(span, activity);
}

/* A short span is worth recording only if it has samples, or has handed work to another thread. */
static void count_and_record(const struct caller *caller, struct open_call *span,
                             const struct label_slot *activity_or_null) {
    const uint64_t duration = ticks_between(span->start, ticks_now());
    timing_count(caller, span->name, OUTCOME_RETURNED, duration);
    if (duration >= MILLISECOND || span->handed_as ||
        (activity_or_null && activity_or_null->last_sample != span->last_sample))
        timing_record_span(span, span->name->text, clock_now() - duration, duration);
}

static void end(uint64_t token) {
    if (token & ONLY_A_SCOPE) {
        scope_leave(token & ~ONLY_A_SCOPE);
        return;
    }
    struct open_call *span = open_call_of(token);
    struct caller *caller = span && span->name && span->name->event == EVENT_SPAN ? own_caller() : NULL;
    if (!caller)
        return;
    struct label_slot *activity = activity_of(caller, span);
    if (timing_is_on())
        count_and_record(caller, span, activity);
    if (!span->virtual_id && span->tid != caller->tid)
        open_calls->closed_elsewhere++;
    close_record(caller, span, activity);
}

static void capture(uint64_t virtual_id, struct span_context *context) {
    static _Atomic uint64_t handovers;
    *context = (struct span_context){0};
    scope_read_all(virtual_id, context->labels);
    const struct caller *caller = open_calls ? own_caller() : NULL;
    const struct label_slot *activity = !caller      ? NULL
                                        : virtual_id ? activity_find(virtual_id, 0)
                                                     : caller->activity;
    struct open_call *span = activity ? open_call_of(activity->span) : NULL;
    if (!span)
        return;
    if (span->name && !span->handed_as)
        span->handed_as = ++handovers;
    context->ids = span->ids;
    context->ids.handed_from = span->name ? span->handed_as : span->ids.handed_from;
    context->start = span->start;
}

static void enter(uint64_t virtual_id, const struct span_context *context, struct span_context *saved) {
    *saved = (struct span_context){0};
    scope_read_all(virtual_id, saved->labels);
    const uint64_t scope = scope_enter(virtual_id, no_span);
    scope_write_all(virtual_id, context->labels);
    struct label_slot *activity;
    struct open_call *work =
        context->start || open_calls ? open_record(own_caller(), virtual_id, &activity) : NULL;
    if (!work)
        return;
    work->name = NULL;
    work->scope = scope;
    work->ids = context->ids;
    work->start = context->start ? context->start : work->start;
    saved->token = make_innermost(work, activity);
}

/* The span in the saved labels may have been closed meanwhile, and has then left its scope to the work. */
static void leave(uint64_t virtual_id, const struct span_context *saved) {
    struct open_call *work = open_call_of(saved->token);
    struct caller *caller = work && !work->name ? own_caller() : NULL;
    scope_write_all(virtual_id, saved->labels);
    if (!caller)
        return;
    restore_label(caller, work);
    close_record(caller, work, activity_of(caller, work));
}

const struct span_functions own_span_functions = {begin, end, capture, enter, leave};

/* Only so many tags get percentiles of their own. */
static struct timed_name *name_of_tag(const char *tag) {
    static _Atomic uint32_t tags;
    struct timed_name *name = timed_name_if_any(EVENT_SPAN, tag, 0);
    if (name)
        return name;
    const bool has_room = tags < MAX_SCOPE_VALUES;
    tags += has_room;
    return timed_name_for(EVENT_SPAN, has_room ? tag : LABEL_OVERFLOW, 0);
}

void span_emit(const char *tag, uint64_t start, uint64_t end_time) {
    const struct caller *caller = timing_is_on() && start <= end_time ? own_caller() : NULL;
    struct timed_name *name = caller ? name_of_tag(tag) : NULL;
    if (name)
        timing_count(caller, name, OUTCOME_RETURNED, end_time - start);
    if (caller)
        timing_record_span(NULL, tag, start, end_time - start);
}

bool spans_are_used(void) {
    return no_span || (open_calls && open_calls->names_all_virtual);
}

bool spans_expect_emitted(void) {
    if (!open_calls_prepare())
        return false;
    open_calls->names_all_virtual = true;
    return true;
}

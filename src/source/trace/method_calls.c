/* A token is an open call's, or 0 for a call that does not count. A call that has no record has the
 * complement of its start instead, which is negative. Any code can call these, so they trust no argument. */
#include "source/trace/method_calls.h"

#include "jvm/java.h"
#include "source/trace/counting.h"
#include "source/trace/timing.h"

#define STATIC JNIEnv *jni __attribute__((unused)), jclass type __attribute__((unused))

/* A method that an earlier run rewrote goes on calling us for as long as a thread is inside it. */
static struct timed_name *name_if_traced(jint number) {
    struct timed_name *name = timed_name_numbered((uint32_t)number);
    const uint32_t run = atomic_load_explicit(&tracing_run, memory_order_relaxed);
    return name && run && atomic_load_explicit(&name->run, memory_order_relaxed) == run ? name : NULL;
}

static struct caller *caller_for(const struct timed_name *name_or_null) {
    struct caller *caller = name_or_null ? own_caller() : NULL;
    return caller && !caller->is_rewriting ? caller : NULL;
}

static jlong JNICALL before_super(STATIC, jint number) {
    struct timed_name *name = name_if_traced(number);
    if (!caller_for(name))
        return 0;
    atomic_fetch_add_explicit(&name->before_super, 1, memory_order_relaxed);
    return (jlong)~ticks_now();
}

static jlong JNICALL open_call(STATIC, jlong earlier, jint number, jobject virtual_or_null) {
    struct timed_name *name = name_if_traced(number);
    struct caller *caller = caller_for(name);
    if (!caller)
        return 0;
    if (earlier < 0)
        atomic_fetch_sub_explicit(&name->before_super, 1, memory_order_relaxed);
    const uint64_t virtual_id = virtual_or_null ? java_thread_id(jni, virtual_or_null) : 0, now = ticks_now(),
                   start = earlier < 0 ? ~(uint64_t)earlier : now;
    struct open_call *call = open_call_take(caller);
    if (!call)
        return (jlong)~start;
    const bool has_cpu_time = !virtual_id && ticks_between(start, now) < CPU_READING_LIFE;
    call->start = start;
    call->cpu_before = has_cpu_time ? cpu_time_before(caller, now) : 0;
    call->name = name;
    call->virtual_id = virtual_id;
    call->tid = caller->tid;
    call->run = atomic_load_explicit(&name->run, memory_order_relaxed);
    call->outer = caller->innermost_call;
    if (!virtual_id)
        return (jlong)(caller->innermost_call = open_call_publish(call));
    activity_enter(virtual_id, start);
    return (jlong)open_call_publish(call);
}

/* A stack overflow can keep a method from reporting its end. The JDK's own code for virtual threads may be
 * ending the same call on another carrier. */
__attribute__((noinline)) static void release_inner_calls(struct caller *caller, uint64_t token) {
    uint64_t at = caller->innermost_call;
    for (struct open_call *inner; at != token && (inner = open_call_of(at)) != NULL;) {
        const uint64_t outer = inner->outer;
        if (!atomic_compare_exchange_strong(&inner->token, &at, 0))
            return;
        open_call_release(caller, inner);
        at = outer;
    }
}

/* False if another thread has released it. */
static inline bool leave_platform_call(struct caller *caller, struct open_call *call, uint64_t token) {
    if (call->tid != caller->tid)
        return atomic_compare_exchange_strong(&call->token, &token, 0);
    if (caller->innermost_call != token)
        release_inner_calls(caller, token);
    caller->innermost_call = call->outer;
    return true;
}

__attribute__((noinline)) static void end_without_record(uint64_t duration, struct timed_name *name,
                                                         enum call_outcome outcome) {
    const struct caller *caller = timing_is_on() ? caller_for(name) : NULL;
    if (!caller)
        return;
    timing_count(caller, name, outcome, duration);
    if (duration >= name->threshold)
        timing_record_call(&(struct open_call){0}, outcome, duration);
}

static inline void end_call(jlong token, jint number, enum call_outcome outcome) {
    const uint64_t now = ticks_now();
    struct timed_name *name = name_if_traced(number);
    if (token < 0)
        end_without_record(ticks_between(~(uint64_t)token, now), name, outcome);
    struct open_call *call = token > 0 ? open_call_of((uint64_t)token) : NULL;
    struct caller *caller = call ? own_caller() : NULL;
    if (!caller || (!call->virtual_id && !leave_platform_call(caller, call, (uint64_t)token)))
        return;
    if (name && timing_is_on() && call->run == atomic_load_explicit(&name->run, memory_order_relaxed)) {
        const uint64_t duration = ticks_between(call->start, now);
        timing_count(caller, name, outcome, duration);
        if (duration >= name->threshold)
            timing_record_call(call, outcome, duration);
    }
    if (call->virtual_id)
        activity_leave(call->virtual_id);
    open_call_release(caller, call);
}

static void JNICALL exit_call(STATIC, jlong token, jint number) {
    end_call(token, number, OUTCOME_RETURNED);
}

static void JNICALL threw(STATIC, jlong token, jint number) {
    end_call(token, number, OUTCOME_THREW);
}

static void JNICALL count(STATIC, jint number) {
    if (caller_for(name_if_traced(number)))
        counting_note_call();
}

bool method_calls_register(JNIEnv *jni, jclass calls) {
    static const JNINativeMethod natives[] = {{"beforeSuper", "(I)J", (void *)before_super},
                                              {"open", "(JILjava/lang/Thread;)J", (void *)open_call},
                                              {"exit", "(JI)V", (void *)exit_call},
                                              {"threw", "(JI)V", (void *)threw},
                                              {"count", "(I)V", (void *)count}};
    return (*jni)->RegisterNatives(jni, calls, natives, COUNT_OF(natives)) == JNI_OK;
}

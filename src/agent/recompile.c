#include "agent/recompile.h"

#include "jvm/layout.h"
#include "jvm/reflection.h"
#include "jvm/whitebox.h"

#include <poll.h>
#include <stdlib.h>

enum {
    AT_ONCE = 4,
    MOST_TRIALS = 2,   /* discarded one by one, until one is seen compiled again */
    LEAST_SAMPLES = 2, /* samples that make a method hot */
    FEW_SAMPLES = 200, /* too few to judge a share by */
    LOCAL_REFERENCES = MAX_LOADERS + 64,
};
#define GOOD_SHARE 0.03
#define SAMPLE_PERIOD (MILLISECOND / 2)
#define STEP (10 * MILLISECOND)
/* A method that its callers have inlined meanwhile is never queued. */
#define TIME_TO_BE_QUEUED (200 * MILLISECOND)
#define TIME_TO_JUDGE (300 * MILLISECOND)
#define LONGEST_TIME (10 * SECOND)

struct candidate {
    struct coarse_method method;
    bool is_tried;
    jobject discarded; /* its reflected method, until it is compiled at its old tier */
    uint64_t deadline;
};

struct recompilation {
    struct agent *agent;
    const struct request *request;
    JNIEnv *jni;
    struct whitebox whitebox;
    struct reflection reflection;
    struct recording *recording;
    ARRAY(struct candidate) candidates;
    unsigned discarded, waiting, done, not_found, excluded;
    uint64_t untried_samples; /* since the share was last judged */
};

static void add_samples(const struct coarse_method *method, void *context) {
    struct recompilation *work = context;
    struct candidate *candidate = work->candidates.items, *end = candidate + work->candidates.count;
    while (candidate < end && candidate->method.compile_id != method->compile_id)
        candidate++;
    work->untried_samples += candidate == end || !candidate->is_tried ? method->samples : 0;
    if (candidate < end)
        candidate->method.samples += method->samples;
    else
        (void)ARRAY_PUSH(&work->candidates, (struct candidate){.method = *method});
}

static struct candidate *hottest_untried(const struct recompilation *work) {
    struct candidate *hottest = NULL;
    for (uint32_t i = 0; i < work->candidates.count; i++) {
        struct candidate *candidate = &work->candidates.items[i];
        if (!candidate->is_tried &&
            candidate->method.samples >= (hottest ? hottest->method.samples + 1 : LEAST_SAMPLES))
            hottest = candidate;
    }
    return hottest;
}

/* The method is interpreted from now on, and its counters have it compiled again at once. */
static void discard(struct recompilation *work, struct candidate *candidate) {
    JNIEnv *jni = work->jni;
    const struct coarse_method *method = &candidate->method;
    candidate->is_tried = true;
    jobject reflected = method->name
                            ? reflection_find(&work->reflection, method->klass,
                                              table_key(&work->recording->store->names, method->name).bytes)
                            : NULL;
    work->not_found += !reflected;
    if (!reflected || !work->whitebox.is_compilable(jni, NULL, reflected, method->level, method->is_osr)) {
        work->excluded += reflected != NULL;
        (*jni)->DeleteLocalRef(jni, reflected);
        return;
    }
    work->whitebox.deoptimise(jni, NULL, reflected, method->is_osr);
    candidate->discarded = reflected;
    candidate->deadline = clock_now() + TIME_TO_BE_QUEUED;
    work->discarded++;
    work->waiting++;
}

static bool is_compiled_again(const struct recompilation *work, const struct candidate *candidate) {
    const struct coarse_method *method = &candidate->method;
    bool back = false;
    for (jboolean is_osr = 0; is_osr <= method->is_osr; is_osr++)
        back |= work->whitebox.level(work->jni, NULL, candidate->discarded, is_osr) >= method->level;
    return back;
}

static void check_waiting(struct recompilation *work) {
    for (uint32_t i = 0; i < work->candidates.count; i++) {
        struct candidate *candidate = &work->candidates.items[i];
        if (!candidate->discarded)
            continue;
        if (work->whitebox.is_queued(work->jni, NULL, candidate->discarded))
            candidate->deadline = clock_now() + TIME_TO_BE_QUEUED;
        const bool back = is_compiled_again(work, candidate);
        if (!back && clock_now() < candidate->deadline)
            continue;
        (*work->jni)->DeleteLocalRef(work->jni, candidate->discarded);
        candidate->discarded = NULL;
        work->waiting--;
        work->done += back;
    }
}

/* A full code cache can turn the compilers off for good, and what is discarded then stays interpreted. */
static bool jvm_compiles(const struct recompilation *work) {
    return (work->done || work->waiting || work->discarded < MOST_TRIALS) &&
           flag_is_on(&work->agent->java.vm.layout, "UseCompiler", true);
}

static bool is_cancelled(const struct recompilation *work) {
    return fair_lock_is_wanted(&work->agent->lock) ||
           poll(&(struct pollfd){request_channel(work->request), POLLRDHUP, 0}, 1, 0) > 0;
}

static void discard_hottest(struct recompilation *work) {
    for (struct candidate *next; work->waiting < (work->done ? AT_ONCE : 1) &&
                                 (next = hottest_untried(work)) != NULL && jvm_compiles(work);)
        discard(work, next);
}

/* Goes on until a stretch of time has few samples in coarse methods that have not been tried. */
static void recompile_until_done(struct recompilation *work, struct session *session) {
    const uint64_t began = clock_now();
    uint64_t judged_at = began, samples_then = 0;
    for (bool goes_on = true;
         (goes_on || work->waiting) && clock_now() - began < LONGEST_TIME && !is_cancelled(work);
         clock_sleep(STEP)) {
        session_maintain(session);
        sites_take_coarse(&work->recording->walker.sites, &work->agent->java.vm, add_samples, work);
        check_waiting(work);
        if (goes_on)
            discard_hottest(work);
        const uint64_t now = clock_now(), samples = segment_samples(session->segment) - samples_then;
        if (!goes_on || now - judged_at < (samples < FEW_SAMPLES ? SECOND : TIME_TO_JUDGE))
            continue;
        goes_on = (double)work->untried_samples > GOOD_SHARE * (double)samples && jvm_compiles(work);
        judged_at = now;
        samples_then += samples;
        work->untried_samples = 0;
    }
}

static bool sample_and_discard(struct recompilation *work, struct error *error) {
    const struct sampling_settings *of_run = &work->request->options.sampling;
    const struct sampling_settings settings = {.engine = ENGINE_BEST,
                                               .interval = SAMPLE_PERIOD,
                                               .filter = of_run->filter,
                                               .signal = of_run->signal,
                                               .target_cpu = -1,
                                               .max_depth = 32,
                                               .cut_depth = 32,
                                               .cstack = CSTACK_NONE,
                                               .memory_limit = 32 << 20};
    struct session *session = session_new(&work->agent->java, &settings, error);
    const bool runs = session && session_run(session, &settings, error);
    if (runs) {
        work->recording = session->segment->recording;
        recompile_until_done(work, session);
        session_pause(session);
    }
    session_free(session);
    return runs && (work->done || (jvm_compiles(work) && !work->excluded) ||
                    fail(error, "the JVM no longer compiles them"));
}

void recompile_hot_code(struct agent *agent, const struct request *request, struct error *outcome) {
    const struct java *java = &agent->java;
    const uint64_t began = clock_now();
    const struct jni_scope scope = java_enter_frame(java, LOCAL_REFERENCES);
    JNIEnv *jni = scope.jni;
    struct recompilation work = {
        .agent = agent, .request = request, .jni = jni, .reflection = {.java = java, .jni = jni}};
    struct error error;
    bool worked = fail(&error, "the JVM cannot be called");
    if (jni) {
        peek_guard_acquire();
        worked = (flag_is_on(&java->vm.layout, "DebugNonSafepoints", false) ||
                  fail(&error, "the JVM was started with -XX:-DebugNonSafepoints")) &&
                 whitebox_open(&work.whitebox, java, jni, &error) && sample_and_discard(&work, &error);
        peek_guard_release();
        reflection_close(&work.reflection);
    }
    java_leave_frame(java, scope);
    free(work.candidates.items);
    const unsigned milliseconds = (unsigned)((clock_now() - began) / MILLISECOND);
    if (!worked)
        fail(outcome, "No method was compiled again: %s", error.text);
    else if (work.not_found)
        fail(outcome,
             "%u hot methods were compiled again before the run, in %u ms. The classes of %u were out of "
             "reach",
             work.done, milliseconds, work.not_found);
    else
        fail(outcome, "%u hot methods were compiled again before the run, in %u ms", work.done, milliseconds);
}

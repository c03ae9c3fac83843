/* The engine that has the chosen methods rewritten for the length of a run: those of loaded classes by
 * retransformation, and the others as they are loaded. */
#include "source/trace/methods.h"

#include "base/text.h"
#include "jvm/parameters.h"
#include "source/source.h"
#include "source/trace/matching.h"
#include "source/trace/old_objects.h"
#include "source/trace/rewriter.h"
#include "source/trace/timing.h"

#include <stdio.h>
#include <stdlib.h>

struct methods {
    struct source source;
    const struct java *java;
    bool has_discarded_code;
    uint32_t described; /* how many methods had matched by the last description */
};

static jvmtiEnv *tool;
static const struct hotspot *traced_vm;
static _Atomic bool has_missed_classes;

/* After the run's end nothing is chosen, but the parameters' names must still be put back. */
static jbyteArray rewrite(JNIEnv *jni, jclass redefined_or_null, jobject loader, const char *name,
                          const unsigned char *bytes, jint size) {
    char *parameters = redefined_or_null ? parameters_at_risk(traced_vm, tool, jni, redefined_or_null) : NULL;
    const bool may_choose = tracing_run && rewriter_is_seen_by(jni, loader);
    if (tracing_run && !may_choose)
        matching_note_refusal(name, NULL, "its class loader does not give it java.lang.SondeCalls");
    jbyteArray result =
        may_choose || (parameters && *parameters)
            ? rewriter_rewrite(jni, name, bytes, size, parameters ? parameters : "", may_choose)
            : NULL;
    free(parameters);
    return result;
}

static void JNICALL on_class_file(jvmtiEnv *source, JNIEnv *jni, jclass redefined, jobject loader,
                                  const char *name, jobject domain, jint size, const unsigned char *bytes,
                                  jint *new_size, unsigned char **new_bytes) {
    (void)domain;
    if (!name || !jni || !(tracing_run || redefined) || !matching_class_state(name) ||
        rewriter_owns_loader(jni, loader))
        return;
    struct caller *caller = own_caller();
    if (!caller || caller->is_rewriting) {
        has_missed_classes = true;
        return;
    }
    caller->is_rewriting = true;
    jbyteArray result = rewrite(jni, redefined, loader, name, bytes, size);
    caller->is_rewriting = false;
    const jint length = result ? (*jni)->GetArrayLength(jni, result) : 0;
    const bool has_room = result && (*source)->Allocate(source, length, new_bytes) == JVMTI_ERROR_NONE;
    if (has_room)
        (*jni)->GetByteArrayRegion(jni, result, 0, *new_size = length, (jbyte *)*new_bytes);
    else if (result)
        matching_note_refusal(name, NULL, "out of memory");
    matching_set_class_state(name, has_room ? CLASS_REWRITTEN : CLASS_SEEN);
}

bool methods_acquire_tool(const struct java *java, struct error *error) {
    static const jvmtiCapabilities needed = {.can_retransform_classes = 1, .can_retransform_any_class = 1};
    if (!tool &&
        (tool = java_new_tool(java, &(jvmtiEventCallbacks){.ClassFileLoadHook = on_class_file})) == NULL)
        return fail(error, "This JVM has no JVMTI, which tracing methods needs");
    const jvmtiError refusal = (*tool)->AddCapabilities(tool, &needed);
    return !refusal || fail(error, "This JVM does not let its classes be rewritten: JVMTI error %d", refusal);
}

/* Calls the function with the class's name, unless it is an array. */
static void with_name(jclass type, void (*use)(jclass type, const char *name, void *context), void *context) {
    char *signature;
    if ((*tool)->GetClassSignature(tool, type, &signature, NULL) != JVMTI_ERROR_NONE)
        return;
    signature[strlen(signature) - 1] = '\0';
    if (*signature == 'L')
        use(type, signature + 1, context);
    (*tool)->Deallocate(tool, (unsigned char *)signature);
}

/* Deletes each reference after its visit, since -Xcheck:jni would count them against the class file hook. */
static void each_class(JNIEnv *jni, void (*visit)(jclass type, const char *name, void *context),
                       void *context) {
    jint count;
    jclass *all;
    if ((*tool)->GetLoadedClasses(tool, &count, &all) != JVMTI_ERROR_NONE)
        return;
    for (jint i = 0; i < count; i++) {
        with_name(all[i], visit, context);
        (*jni)->DeleteLocalRef(jni, all[i]);
    }
    (*tool)->Deallocate(tool, (unsigned char *)all);
}

struct sweep {
    JNIEnv *jni;
    enum class_state state;
    ARRAY(jclass) classes;
};

static bool is_hidden(const char *name) {
    return strchr(name, '.') || strstr(name, "/0x") || strstr(name, "$$Lambda") ||
           strstr(name, "/LambdaForm$");
}

static void gather(jclass type, const char *name, void *context) {
    struct sweep *sweep = context;
    jboolean is_modifiable = false;
    jobject loader = NULL;
    if (matching_class_state(name) != sweep->state || is_hidden(name) ||
        (*tool)->GetClassLoader(tool, type, &loader) != JVMTI_ERROR_NONE ||
        rewriter_owns_loader(sweep->jni, loader))
        return;
    (*sweep->jni)->DeleteLocalRef(sweep->jni, loader);
    (*tool)->IsModifiableClass(tool, type, &is_modifiable);
    jclass kept = is_modifiable ? (*sweep->jni)->NewGlobalRef(sweep->jni, type) : NULL;
    if (kept && ARRAY_PUSH(&sweep->classes, kept))
        return;
    (*sweep->jni)->DeleteGlobalRef(sweep->jni, kept);
    matching_note_refusal(name, NULL, is_modifiable ? "out of memory" : "the JVM does not let it be changed");
}

static void name_refusal(jclass type, const char *name, void *refusal) {
    (void)type;
    char *text = NULL;
    (*tool)->GetErrorName(tool, *(jvmtiError *)refusal, &text);
    char why[96];
    snprintf(why, sizeof why, "the JVM refused it with %s", text ? text : "an error");
    matching_note_refusal(name, NULL, why);
    matching_set_class_state(name, CLASS_SEEN);
    (*tool)->Deallocate(tool, (unsigned char *)text);
}

/* Retransforming all the classes together takes only one pause, but one refusal undoes them all. In that case
 * we bisect, to find the class at fault. */
static void retransform(const jclass *classes, uint32_t count) {
    jvmtiError refusal = count ? (*tool)->RetransformClasses(tool, (jint)count, classes) : JVMTI_ERROR_NONE;
    if (refusal == JVMTI_ERROR_NONE || refusal == JVMTI_ERROR_WRONG_PHASE)
        return;
    if (count == 1) {
        with_name(*classes, name_refusal, &refusal);
        return;
    }
    retransform(classes, count / 2);
    retransform(classes + count / 2, count - count / 2);
}

/* `jni` is NULL if the JVM cannot be called, or is exiting. Otherwise end with java_leave_frame. */
static struct jni_scope enter(const struct java *java) {
    enum { FIRST_REFERENCES = 1 << 16 };
    const struct jni_scope scope = java_enter_frame(java, FIRST_REFERENCES);
    jvmtiPhase phase = JVMTI_PHASE_DEAD;
    if (scope.jni)
        (*tool)->GetPhase(tool, &phase);
    if (phase == JVMTI_PHASE_LIVE)
        return scope;
    java_leave_frame(java, scope);
    return (struct jni_scope){0};
}

/* Retransforms the loaded classes that are in this state, and returns their number. */
static uint32_t sweep(JNIEnv *jni, enum class_state state) {
    struct sweep sweep = {jni, .state = state};
    each_class(jni, gather, &sweep);
    retransform(sweep.classes.items, sweep.classes.count);
    for (uint32_t i = 0; i < sweep.classes.count; i++)
        (*jni)->DeleteGlobalRef(jni, sweep.classes.items[i]);
    free(sweep.classes.items);
    return sweep.classes.count;
}

static void offer(jclass type, const char *name, void *context) {
    (void)type, (void)context;
    if (!is_hidden(name))
        matching_offer_class(name);
}

static void describe(struct source *source, bool seeks_nearest) {
    struct methods *methods = (struct methods *)source;
    struct source_info *info = &source->info;
    const struct jni_scope scope =
        seeks_nearest && matching_lacks_class() ? enter(methods->java) : (struct jni_scope){0};
    if (scope.jni)
        each_class(scope.jni, offer, NULL);
    java_leave_frame(methods->java, scope);
    struct writer out = {0};
    matching_describe(&out);
    char *text = writer_take_text(&out);
    snprintf(info->shortfall, sizeof info->shortfall, "%.*s", text && *text ? (int)strlen(text) - 1 : 0,
             text ? text : "");
    free(text);
    const uint32_t count = methods->described = matching_count();
    if (count)
        snprintf(info->choice, sizeof info->choice,
                 "%u method%s. Rewriting a method can change the speed of the code around it%s", count,
                 count == 1 ? " matches" : "s match",
                 methods->has_discarded_code ? ". The JVM first had to compile that code again" : "");
}

static void flush(struct source *source) {
    describe(source, true);
}

static void note_missed(jclass type, const char *name, void *context) {
    (void)type, (void)context;
    if (matching_class_state(name) == CLASS_WANTED && !is_hidden(name))
        matching_note_refusal(name, NULL, "Flight Recorder keeps the stacks of old objects");
}

/* Catches a class that was being loaded while the hook was turned on, or that was loaded for the rewriter. */
static void maintain(struct source *source) {
    const struct java *java = ((struct methods *)source)->java;
    const struct jni_scope scope =
        atomic_exchange(&has_missed_classes, false) ? enter(java) : (struct jni_scope){0};
    if (scope.jni && old_objects_forbid_rewriting(&java->vm, scope.jni))
        each_class(scope.jni, note_missed, NULL);
    else if (scope.jni)
        sweep(scope.jni, CLASS_WANTED);
    java_leave_frame(java, scope);
    if (((struct methods *)source)->described != matching_count())
        describe(source, false);
}

/* Code that has to stay rewritten records nothing after the run. */
static bool stop(struct source *source) {
    const struct java *java = ((struct methods *)source)->java;
    matching_end();
    const struct jni_scope scope = enter(java);
    if (scope.jni) {
        if (!old_objects_forbid_rewriting(&java->vm, scope.jni))
            sweep(scope.jni, CLASS_REWRITTEN);
        (*tool)->SetEventNotificationMode(tool, JVMTI_DISABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
    }
    java_leave_frame(java, scope);
    free(source);
    return true;
}

/* The classes stay as they are over a short pause. */
static bool pause_methods(struct source *source) {
    (void)source;
    return true;
}

static void resume(struct source *source, struct recorder *recorder) {
    (void)source, (void)recorder;
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    (void)java;
    return (settings->events[EVENT_TRACE].is_wanted ? EVENT_BIT(EVENT_TRACE) : 0) |
           (settings->events[EVENT_CALLS].is_wanted ? EVENT_BIT(EVENT_CALLS) : 0);
}

static bool begin(struct methods *methods, JNIEnv *jni, const struct method_patterns *patterns,
                  struct error *error) {
    if (old_objects_forbid_rewriting(&methods->java->vm, jni))
        return fail(error, "Cannot rewrite methods while Flight Recorder keeps the stacks of old objects, "
                           "since this JDK could then crash. Record with settings=default, or with "
                           "jdk.OldObjectSample off");
    if (!rewriter_open(jni, error))
        return false;
    traced_vm = &methods->java->vm;
    matching_begin(patterns);
    (*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
    methods->has_discarded_code = sweep(jni, CLASS_WANTED) > 0;
    has_missed_classes = true;
    flush(&methods->source);
    return true;
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    (void)info;
    const uint64_t threshold = recorder->settings.events[EVENT_TRACE].interval;
    struct methods *methods = open_calls_prepare() ? malloc(sizeof *methods) : NULL;
    if (!methods) {
        fail_memory(error);
        return NULL;
    }
    *methods = (struct methods){{{"bytecode", .asked_interval = threshold, .interval = threshold},
                                 maintain,
                                 flush,
                                 stop,
                                 pause_methods,
                                 .resume = resume},
                                .java = java};
    const bool has_tool = methods_acquire_tool(java, error);
    const struct jni_scope scope = has_tool ? enter(java) : (struct jni_scope){0};
    const bool began = scope.jni
                           ? begin(methods, scope.jni, &recorder->settings.methods, error)
                           : has_tool && fail(error, "Methods can be traced only while the JVM is running");
    java_leave_frame(java, scope);
    if (began)
        return &methods->source;
    free(methods);
    return NULL;
}

const struct source_kind methods_source = {events, NULL, start};

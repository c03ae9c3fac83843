#include "jvm/walk_check.h"

#include "base/clock.h"
#include "jvm/own_class.h"
#include "jvm/walk.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

OWN_CLASS(define_known_class, "sonde/KnownStack")

enum {
    KNOWN_FRAMES = 4,
    CALLS_IN_A_ROUND = 500,
    LOCAL_REFERENCES = 32,
    STORE_BYTES = 1 << 20,
    TEXT_BYTES = 96
};
#define TIMEOUT (500 * MILLISECOND)

struct check {
    struct walker walker;
    jmethodID new_throwable, get_trace, element_text;
    bool is_due, has_failed;
    unsigned tiers; /* a bit for each raw tag that `outer` has run with */
    struct error *failure;
    char workspace[TRACE_WORKSPACE_BYTES];
};

static struct check *current;

/* As StackTraceElement.toString does. */
static void describe(const struct check *check, raw_frame frame, char text[TEXT_BYTES]) {
    if (!raw_is_java(frame) || !raw_id(frame)) {
        snprintf(text, TEXT_BYTES, "no method");
        return;
    }
    const char *owner = table_key(&check->walker.store->names, raw_id(frame)).bytes,
               *name = owner + strlen(owner) + 1;
    if (raw_line(frame))
        snprintf(text, TEXT_BYTES, "%s.%s(KnownStack.java:%u)", owner, name, raw_line(frame));
    else
        snprintf(text, TEXT_BYTES, "%s.%s(Native Method)", owner, name);
    for (char *slash = text; (slash = strchr(slash, '/')) != NULL;)
        *slash = '.';
}

static bool failed_in_java(JNIEnv *jni, struct error *error) {
    (*jni)->ExceptionClear(jni);
    return fail(error, "the JVM would not run the check");
}

static bool frame_agrees(struct check *check, JNIEnv *jni, jobjectArray elements, jsize index,
                         raw_frame frame) {
    jobject element = (*jni)->GetObjectArrayElement(jni, elements, index);
    jstring text = element ? (*jni)->CallObjectMethod(jni, element, check->element_text) : NULL;
    const char *theirs =
        (*jni)->ExceptionCheck(jni) || !text ? NULL : (*jni)->GetStringUTFChars(jni, text, NULL);
    if (!theirs)
        return failed_in_java(jni, check->failure);
    char ours[TEXT_BYTES];
    describe(check, frame, ours);
    const bool agrees =
        strcmp(ours, theirs) == 0 || fail(check->failure, "it found %s where the JVM has %s", ours, theirs);
    (*jni)->ReleaseStringUTFChars(jni, text, theirs);
    return agrees;
}

static bool stack_agrees(struct check *check, JNIEnv *jni) {
    raw_frame frames[KNOWN_FRAMES] = {0};
    struct trace trace = {.frames = frames, .capacity = KNOWN_FRAMES, .workspace = check->workspace};
    walk_java_frames(&check->walker, hotspot_current_thread(check->walker.vm), &trace);
    jclass type = (*jni)->FindClass(jni, "java/lang/Throwable");
    jobject throwable = type ? (*jni)->NewObject(jni, type, check->new_throwable) : NULL;
    jobjectArray elements = throwable ? (*jni)->CallObjectMethod(jni, throwable, check->get_trace) : NULL;
    if ((*jni)->ExceptionCheck(jni) || !elements)
        return failed_in_java(jni, check->failure);
    if ((*jni)->GetArrayLength(jni, elements) < KNOWN_FRAMES)
        return fail(check->failure,
                    "StackTraceInThrowable or MaxJavaStackTraceDepth cuts the JVM's own traces short");
    for (jsize i = 0; i < KNOWN_FRAMES; i++)
        if (!frame_agrees(check, jni, elements, i, frames[i]))
            return false;
    check->tiers |= 1U << raw_tag(frames[KNOWN_FRAMES - 1]);
    return true;
}

static jint JNICALL visit(JNIEnv *jni, jclass owner) {
    (void)owner;
    if (current->is_due && (*jni)->EnsureLocalCapacity(jni, LOCAL_REFERENCES) == JNI_OK)
        current->has_failed = !stack_agrees(current, jni);
    return 0;
}

/* Each of these gives NULL after a failure, so that the caller need only look at the end. */
static jclass find_class(JNIEnv *jni, const char *name) {
    return (*jni)->ExceptionCheck(jni) ? NULL : (*jni)->FindClass(jni, name);
}

static jmethodID find_method(JNIEnv *jni, jclass owner, const char *name, const char *signature) {
    return (*jni)->ExceptionCheck(jni) ? NULL : (*jni)->GetMethodID(jni, owner, name, signature);
}

/* In a loader of its own, so that the JVM can unload it. */
static jclass define_known_stack(JNIEnv *jni) {
    jclass loader_class = find_class(jni, "java/security/SecureClassLoader");
    jmethodID new_loader = find_method(jni, loader_class, "<init>", "(Ljava/lang/ClassLoader;)V");
    jobject loader = new_loader ? (*jni)->NewObject(jni, loader_class, new_loader, NULL) : NULL;
    jclass defined = loader ? define_known_class(jni, loader) : NULL;
    const JNINativeMethod native = {"visit", "()I", (void *)visit};
    return defined && (*jni)->RegisterNatives(jni, defined, &native, 1) == JNI_OK ? defined : NULL;
}

/* Only the first call of each round is compared. The other calls get the methods compiled. */
static bool stacks_agree(struct check *check, JNIEnv *jni) {
    jclass throwable = find_class(jni, "java/lang/Throwable");
    check->new_throwable = find_method(jni, throwable, "<init>", "()V");
    check->get_trace = find_method(jni, throwable, "getStackTrace", "()[Ljava/lang/StackTraceElement;");
    check->element_text =
        find_method(jni, find_class(jni, "java/lang/Object"), "toString", "()Ljava/lang/String;");
    jclass known = define_known_stack(jni);
    jmethodID outer = known ? (*jni)->GetStaticMethodID(jni, known, "outer", "()I") : NULL;
    if (!outer)
        return failed_in_java(jni, check->failure);
    const uint64_t limit = clock_now() + TIMEOUT;
    do {
        for (unsigned i = 0; i < CALLS_IN_A_ROUND && !check->has_failed; i++) {
            check->is_due = i == 0;
            (*jni)->CallStaticIntMethod(jni, known, outer);
            if ((*jni)->ExceptionCheck(jni))
                return failed_in_java(jni, check->failure);
        }
        clock_sleep(MILLISECOND);
    } while (!check->has_failed && !(check->tiers & 1U << RAW_C2) && clock_now() < limit);
    return !check->has_failed;
}

/* Names, locks and virtual threads all depend on reading objects. A collection spoils a reading, so it is
 * tried several times. */
static bool objects_agree(const struct java *java, JNIEnv *jni, struct error *error) {
    jclass thread_class = find_class(jni, "java/lang/Thread");
    jmethodID running =
        thread_class ? (*jni)->GetStaticMethodID(jni, thread_class, "currentThread", "()Ljava/lang/Thread;")
                     : NULL;
    for (const uint64_t limit = clock_now() + TIMEOUT; clock_now() < limit;) {
        jobject thread = running ? (*jni)->CallStaticObjectMethod(jni, thread_class, running) : NULL;
        if ((*jni)->ExceptionCheck(jni) || !thread)
            return failed_in_java(jni, error);
        char our_name[THREAD_NAME_BYTES], their_name[THREAD_NAME_BYTES];
        const struct identity theirs = java_identify(jni, thread, their_name),
                              ours =
                                  identify_thread(&java->vm, hotspot_current_thread(&java->vm), 0, our_name);
        (*jni)->DeleteLocalRef(jni, thread);
        if (ours.name && theirs.name && ours.java_id == theirs.java_id &&
            strncmp(ours.name, theirs.name, strlen(theirs.name)) == 0)
            return true;
        clock_sleep(MILLISECOND);
    }
    return fail(error, "it cannot read a thread's name and id from the heap");
}

static bool run_check(struct check *check, const struct java *java) {
    const struct jni_scope scope = java_enter(java);
    if (!scope.jni)
        return fail(check->failure, "the JVM cannot be called");
    bool agrees;
    if ((*scope.jni)->PushLocalFrame(scope.jni, LOCAL_REFERENCES) == JNI_OK) {
        current = check;
        agrees = stacks_agree(check, scope.jni) && objects_agree(java, scope.jni, check->failure);
        current = NULL;
        (*scope.jni)->PopLocalFrame(scope.jni, NULL);
    } else {
        agrees = failed_in_java(scope.jni, check->failure);
    }
    java_leave(java, scope);
    return agrees;
}

bool walk_check(const struct java *java, struct error *verdict) {
    struct check *check = calloc(1, sizeof *check);
    struct store *store = check ? store_new(STORE_BYTES) : NULL;
    if (!store) {
        free(check);
        return fail_memory(verdict);
    }
    struct error failure;
    check->failure = &failure;
    check->walker.vm = &java->vm;
    check->walker.store = store;
    check->walker.sites.all.arena = &store->arena;
    const bool agrees = run_check(check, java);
    if (agrees)
        fail(verdict,
             "sonde does not know JDK %u. Its stack walker agreed with the JVM's own trace of %s code",
             java->vm.layout.release,
             check->tiers & ~(1U << RAW_INTERPRETED) ? "interpreted and compiled" : "interpreted");
    else
        fail(verdict, "sonde does not know JDK %u, and its stack walker failed a check there: %s",
             java->vm.layout.release, failure.text);
    store_free(store);
    free(check);
    return agrees;
}

/* On JDK 19 to 21, a thread that attaches while the sampler is on gets a JVMTI state before it has a Thread
 * object (JDK-8319935). It later gets a second, and the first outlives it: the JVM then writes into the freed
 * thread whenever an event is turned on or off. So there we wrap AttachCurrentThread, and clear
 * the JVM's own flag for the sampler while any thread is inside. The weights make up for the gap. */
#include "base/clock.h"
#include "jvm/sampling_tool.h"
#include "sigsafe/peek.h"
#include "source/alloc/alloc.h"

#include <pthread.h>

enum { FIRST_FAULTY_RELEASE = 19, LAST_FAULTY_RELEASE = 21, FLAG_REACH = 256 };

/* A debugger or the JVM's exit can hold either side for good, so no wait is longer. */
#define TIMEOUT SECOND

typedef jint JNICALL attacher(JavaVM *machine, void **jni, void *arguments);

static const struct JNIInvokeInterface_ *earlier_functions;
static _Atomic unsigned attaching;

/* Held during a switch. It protects `flag` and `is_on`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile bool *flag;
static bool is_on;

static bool take_lock(void) {
    const struct timespec limit = to_timespec(clock_read(CLOCK_REALTIME) + TIMEOUT);
    return pthread_mutex_timedlock(&lock, &limit) == 0;
}

static void set_flag_and_unlock(void) {
    if (is_on && flag)
        *flag = attaching == 0;
    pthread_mutex_unlock(&lock);
}

static jint attach_unsampled(attacher *attach, JavaVM *machine, void **jni, void *arguments) {
    void *known;
    if (earlier_functions->GetEnv(machine, &known, JNI_VERSION_1_6) != JNI_EDETACHED || !take_lock())
        return attach(machine, jni, arguments);
    attaching++;
    set_flag_and_unlock();
    const jint result = attach(machine, jni, arguments);
    if (--attaching == 0 && take_lock())
        set_flag_and_unlock();
    return result;
}

static jint JNICALL on_attach(JavaVM *machine, void **jni, void *arguments) {
    return attach_unsampled(earlier_functions->AttachCurrentThread, machine, jni, arguments);
}

static jint JNICALL on_attach_as_daemon(JavaVM *machine, void **jni, void *arguments) {
    return attach_unsampled(earlier_functions->AttachCurrentThreadAsDaemon, machine, jni, arguments);
}

/* For good, since a later run must know of the threads that are inside already. */
static void watch_attaches(JavaVM *machine) {
    static struct JNIInvokeInterface_ functions;
    if (earlier_functions)
        return;
    earlier_functions = *machine;
    functions = *earlier_functions;
    functions.AttachCurrentThread = on_attach;
    functions.AttachCurrentThreadAsDaemon = on_attach_as_daemon;
    __atomic_store_n(machine, &functions, __ATOMIC_RELEASE);
}

static jvmtiError set_mode(jvmtiEnv *tool, jvmtiEventMode mode) {
    return (*tool)->SetEventNotificationMode(tool, mode, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

/* The JVM publishes only its neighbours. It is the one byte near those that follows the switch. */
static volatile bool *find_flag(uintptr_t neighbour, jvmtiEnv *tool) {
    const uintptr_t first = neighbour - FLAG_REACH;
    uint8_t before[2 * FLAG_REACH], during[sizeof before], after[sizeof before];
    peek_copy(before, first, sizeof before);
    set_mode(tool, JVMTI_ENABLE);
    peek_copy(during, first, sizeof during);
    set_mode(tool, JVMTI_DISABLE);
    peek_copy(after, first, sizeof after);
    uintptr_t found = 0, count = 0;
    for (size_t i = 0; i < sizeof before; i++) {
        if (before[i] == 0 && during[i] == 1 && after[i] == 0) {
            found = first + i;
            count++;
        }
    }
    return count == 1 ? (volatile bool *)found : NULL;
}

static void JNICALL on_thread_end(jvmtiEnv *tool, JNIEnv *jni, jthread thread) {
    (void)tool, (void)jni, (void)thread;
}

/* The flag for threads' starts and ends would follow the switch too, so a second environment keeps it set
 * meanwhile. */
static void seek_flag(const struct java *java, jvmtiEnv *tool) {
    const struct vm_field neighbour = java->vm.layout.tool_flag;
    jvmtiEnv *second_tool =
        neighbour.width ? java_new_sampling_tool(java, &(jvmtiEventCallbacks){.ThreadEnd = on_thread_end})
                        : NULL;
    if (!second_tool)
        return;
    (*second_tool)->SetEventNotificationMode(second_tool, JVMTI_ENABLE, JVMTI_EVENT_THREAD_END, NULL);
    flag = find_flag(neighbour.place, tool);
    (*second_tool)->DisposeEnvironment(second_tool);
}

/* Turning the event on gives every thread a state, so it waits for those that are attaching. */
static bool prepare_for_attaches(const struct java *java, jvmtiEnv *tool, struct error *error) {
    watch_attaches(java->machine);
    for (const uint64_t limit = clock_now() + TIMEOUT; attaching && clock_now() < limit;)
        clock_sleep(100 * MICROSECOND);
    if (!flag)
        seek_flag(java, tool);
    return flag || fail(error, "Cannot keep this JVM's allocation sampler from harming threads that attach "
                               "(JDK-8319935); use --tlab");
}

bool sampler_switch_on(const struct java *java, jvmtiEnv *tool, struct error *error) {
    const unsigned release = java->vm.layout.release;
    pthread_mutex_lock(&lock);
    const bool is_safe = release < FIRST_FAULTY_RELEASE || release > LAST_FAULTY_RELEASE ||
                         prepare_for_attaches(java, tool, error);
    const jvmtiError refusal = is_safe ? set_mode(tool, JVMTI_ENABLE) : JVMTI_ERROR_NONE;
    if (refusal)
        fail(error, "The JVM refuses to sample allocations, with JVMTI error %d", refusal);
    is_on = is_safe && !refusal;
    set_flag_and_unlock();
    return is_safe && !refusal;
}

void sampler_switch_off(jvmtiEnv *tool) {
    pthread_mutex_lock(&lock);
    is_on = false;
    set_mode(tool, JVMTI_DISABLE);
    pthread_mutex_unlock(&lock);
}

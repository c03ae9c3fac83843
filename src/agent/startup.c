#include "agent/startup.h"

#include "agent/control.h"
#include "jvm/java.h"
#include "jvm/sampling_tool.h"
#include "native/imports.h"
#include "source/trace/methods.h"

#include <unistd.h>

enum { FIRST_WITH_VIRTUAL_THREADS = 21 };

static struct java early; /* what we know of the JVM meanwhile */

/* Waiting through JVMTI. Each -agentpath has its own JVMTI environment, which holds its request, if any. */

static void JNICALL on_vm_init(jvmtiEnv *tool, JNIEnv *jni, jthread thread) {
    (void)thread;
    void *request;
    JavaVM *machine;
    if ((*tool)->GetEnvironmentLocalStorage(tool, &request) != JVMTI_ERROR_NONE ||
        (*jni)->GetJavaVM(jni, &machine) != JNI_OK)
        return;
    if (request)
        control_execute(machine, request);
    else
        control_adopt_jvm(early.library, machine);
}

static bool wait_by_jvmti(const struct java *java, struct request *request, struct error *error) {
    jvmtiEnv *tool = java_new_sampling_tool(java, &(jvmtiEventCallbacks){.VMInit = on_vm_init});
    if (!tool)
        return fail(error, "This JVM has no JVMTI");
    (*tool)->SetEnvironmentLocalStorage(tool, request);
    (*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    return true;
}

/* Waiting without JVMTI, which would slow virtual threads. When the first Java thread starts a second one,
 * everything that the walker needs is in place. */

static pthread_t first_thread;
static ARRAY(struct request *) waiting;

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                         void *argument);

static bool redirect(uintptr_t from, uintptr_t to) {
    peek_guard_acquire();
    const bool redirected =
        imports_redirect_within((uintptr_t)(*early.machine)->GetEnv, "pthread_create", from, to);
    peek_guard_release();
    return redirected;
}

static bool first_thread_has_its_object(void) {
    if (!field_signed(0, early.vm.layout.thread_count))
        return false;
    struct thread_cursor cursor = threads_begin(&early.vm);
    const uintptr_t thread = threads_next(&cursor);
    return thread && field_word(thread, early.vm.layout.thread_object);
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                         void *argument) {
    if (pthread_equal(pthread_self(), first_thread) && waiting.count && first_thread_has_its_object()) {
        redirect((uintptr_t)create_thread, (uintptr_t)pthread_create);
        for (uint32_t i = 0; i < waiting.count; i++)
            control_execute_while_booting(early.machine, waiting.items[i]);
        waiting.count = 0;
    }
    return pthread_create(thread, attributes, routine, argument);
}

/* An unknown JDK must first pass a check, which needs a fully started JVM. */
static bool wait_by_thread_hook(const struct java *java, struct request *request) {
    early = *java;
    first_thread = pthread_self();
    return layout_read_library(&early.vm.layout, early.library) &&
           early.vm.layout.release >= FIRST_WITH_VIRTUAL_THREADS && layout_is_known(&early.vm.layout) &&
           redirect((uintptr_t)pthread_create, (uintptr_t)create_thread) && ARRAY_PUSH(&waiting, request);
}

bool startup_execute_later(JavaVM *machine, struct request *request, struct error *error) {
    const struct sampling_settings *sampling = &request->options.sampling;
    struct java java = {0};
    if (!java_locate(&java, machine, error) || !request_check_file(request, error))
        return false;
    hotspot_request_precise_scopes(java.library);
    const bool with_allocations =
        sampling->events[EVENT_ALLOC].is_wanted || sampling->events[EVENT_LIVE].is_wanted;
    if (with_allocations)
        hotspot_change_default(java.library, "FastTLABRefill", false);
    if (request->options.action == ACTION_NONE) {
        request_free(request);
        return true;
    }
    if (sampling->methods.count && !methods_acquire_tool(&java, error))
        return false;
    return (!with_allocations && !sampling->methods.count && !*sampling->jdk_recording &&
            wait_by_thread_hook(&java, request)) ||
           wait_by_jvmti(&java, request, error);
}

void startup_adopt_later(JavaVM *machine) {
    struct error ignored;
    const struct jvm_needs needs = control_jvm_needs();
    if (!needs.jvmti || !java_locate(&early, machine, &ignored))
        return;
    hotspot_change_default(early.library, "FastTLABRefill", false);
    if (needs.rewriting)
        methods_acquire_tool(&early, &ignored);
    wait_by_jvmti(&early, NULL, &ignored);
}

static const void *_Atomic new_fault_handler;
static _Atomic pid_t booting_thread;

void startup_notice_fault_handler(const void *handler) {
    new_fault_handler = handler;
}

/* Not layout_is_known: this early, JDK 8 does not state its release yet. */
static bool is_newer_than_known(void) {
    return early.vm.layout.release > JDK_NEWEST;
}

/* If the JVM's layout cannot be read, there is nothing to wait for. Inspecting the JVM right away
 * records the reason, which the summary then shows. */
static void notice_jvm(void) {
    if (!layout_read_library(&early.vm.layout, early.library)) {
        control_adopt_jvm(early.library, NULL);
        return;
    }
    hotspot_request_precise_scopes(early.library);
    if (is_newer_than_known())
        control_note_unchecked_jvm(early.vm.layout.release);
    else
        booting_thread = gettid();
}

void startup_notice_started(JavaVM *machine) {
    if (is_newer_than_known())
        control_adopt_jvm(early.library, machine);
}

void startup_notice_new_thread(void) {
    const void *handler = atomic_exchange(&new_fault_handler, NULL);
    if (handler && !hotspot_is_present(&the_agent.java.vm) && java_locate_by_code(&early, handler))
        notice_jvm();
    if (booting_thread && booting_thread == gettid() && first_thread_has_its_object()) {
        booting_thread = 0;
        control_adopt_jvm(early.library, NULL);
    }
}

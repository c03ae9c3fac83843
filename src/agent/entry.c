/* What the JVM and the loader call. Loading the library does nothing by itself. */
#include "agent/control.h"
#include "base/channel.h"
#include "base/text.h"
#include "jvm/java.h"

#include <stdlib.h>

enum { RESULT_BAD_OPTIONS = 100, RESULT_COMMAND_FAILED = 200 };

/* Each -agentpath has an environment of its own, which keeps its request. */
static void JNICALL on_vm_init(jvmtiEnv *tool, JNIEnv *jni, jthread thread) {
    (void)thread;
    void *request;
    JavaVM *machine;
    if ((*tool)->GetEnvironmentLocalStorage(tool, &request) == JVMTI_ERROR_NONE &&
        (*jni)->GetJavaVM(jni, &machine) == JNI_OK)
        control_execute(machine, request);
}

static bool execute_after_init(JavaVM *machine, struct request *request, struct error *error) {
    struct java java = {0};
    if (!java_locate(&java, machine, error) || !request_check_file(request, error))
        return false;
    hotspot_request_precise_scopes(java.library);
    if (request->options.action == ACTION_NONE) {
        request_free(request);
        return true;
    }
    jvmtiEnv *tool = java_new_tool(&java, &(jvmtiEventCallbacks){.VMInit = on_vm_init});
    if (!tool)
        return fail(error, "This JVM has no JVMTI");
    (*tool)->SetEnvironmentLocalStorage(tool, request);
    (*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    return true;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    struct request *request = request_from_text(options);
    struct error error;
    if (request && execute_after_init(vm, request, &error))
        return JNI_OK;
    if (request)
        request_refuse(request, &error);
    request_free(request);
    return RESULT_BAD_OPTIONS;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    const bool from_cli = options && starts_with(options, CHANNEL_OPTION);
    struct request *request =
        from_cli ? request_from_cli(options + strlen(CHANNEL_OPTION)) : request_from_text(options);
    if (!request)
        return RESULT_BAD_OPTIONS;
    return control_execute(vm, request) ? JNI_OK : RESULT_COMMAND_FAILED;
}

/* The JVM calls this as it shuts down, while JNI still works. Unlike VMDeath, it needs no JVMTI environment.
 */
JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) {
    (void)vm;
    control_shut_down(true);
}

/* For native code that calls exit behind the JVM's back. */
__attribute__((destructor)) static void on_process_exit(void) {
    control_shut_down(false);
}

/* What the JVM calls. */
#include "agent/arrival.h"
#include "agent/control.h"
#include "agent/lifetime.h"
#include "agent/preload.h"
#include "agent/startup.h"
#include "base/channel.h"
#include "base/text.h"

#include <jvmti.h>

enum { RESULT_BAD_OPTIONS = 100, RESULT_COMMAND_FAILED = 200 };

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    if (preload_has_begun()) {
        startup_meet_later(vm);
        return JNI_OK;
    }
    struct request *request = request_from_text(options);
    struct error error;
    if (request && startup_execute_later(vm, request, &error))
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
    lifetime_shut_down(&the_agent, true);
}

/* For a native program, and for native code that calls exit behind the JVM's back. */
__attribute__((destructor)) static void on_process_exit(void) {
    lifetime_shut_down(&the_agent, false);
}

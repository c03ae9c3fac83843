/* The entry points that the JVM calls. */
#include "agent/control.h"
#include "agent/first_copy.h"
#include "agent/lifetime.h"

#include <jvmti.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    return first_copy()->on_load(vm, options);
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    return first_copy()->on_attach(vm, options);
}

/* The JVM calls this as it shuts down, while JNI still works. Unlike VMDeath, it needs no JVMTI environment.
 */
JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) {
    (void)vm;
    first_copy()->on_unload();
}

/* For a native program, and for native code that calls exit without shutting the JVM down. */
__attribute__((destructor)) static void on_process_exit(void) {
    lifetime_shut_down(&the_agent, false);
}

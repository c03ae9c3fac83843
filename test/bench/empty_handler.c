/* The limit for any profiler that samples by signal: an agent that is interrupted as sonde is, once per
 * millisecond of each thread's CPU time, and does nothing. It prints the count at exit. */
#include <jvmti.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic unsigned long signals;

static void count_signal(int signal) {
    (void)signal;
    atomic_fetch_add_explicit(&signals, 1, memory_order_relaxed);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options,
                                    void *reserved) { // NOLINT: the JVM's signature
    (void)vm, (void)options, (void)reserved;
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART}, NULL);
    const struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = 1000000,
        .inherit = 1,
        .inherit_thread = 1,
        .remove_on_exec = 1,
        .sigtrap = 1,
    };
    return syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) < 0 ? JNI_ERR : JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    return Agent_OnLoad(vm, options, reserved);
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) {
    (void)vm;
    printf("signals %lu\n", signals);
}

/* The limit for any profiler that samples by signal: an agent that interrupts a thread as sonde does, once
 * per millisecond of its CPU time, and does nothing. Its option is the thread's id, or, to stop, a file for
 * the count. */
#include <jvmti.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic unsigned long signals;
static struct sigaction earlier;
static int event = -1;

static void count_signal(int signal) {
    (void)signal;
    atomic_fetch_add_explicit(&signals, 1, memory_order_relaxed);
}

static bool start(long thread) {
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART}, &earlier);
    const struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = 1000000,
        .remove_on_exec = 1,
        .sigtrap = 1,
    };
    event = (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return event >= 0;
}

/* The thread is at rest, so no signal is on its way. */
static bool stop(const char *path) {
    close(event);
    sigaction(SIGTRAP, &earlier, NULL);
    FILE *file = fopen(path, "w");
    return file && fprintf(file, "signals %lu\n", signals) > 0 && fclose(file) == 0;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *option,
                                      void *reserved) { // NOLINT: the JVM's signature
    (void)vm, (void)reserved;
    return (*option == '/' ? stop(option) : start(strtol(option, NULL, 10))) ? JNI_OK : JNI_ERR;
}

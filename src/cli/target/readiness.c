#include "cli/target/readiness.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/proc.h"
#include "cli/target/counters.h"
#include "cli/target/handler_setter.h"
#include "cli/target/process.h"
#include "cli/terminal/interrupt.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIME_TO_EXEC (400 * MILLISECOND)
#define USUAL_TIME_TO_START (600 * MILLISECOND)
#define TIME_TO_START (10 * SECOND)

static uint64_t age_of(const struct process *process) {
    return clock_read(CLOCK_BOOTTIME) - process->started;
}

static bool looks_like_jvm(const struct process *process) {
    return process->has_launcher || (process->has_libjvm && *process->counters_path);
}

/* Until a JVM has started, SIGQUIT may kill it, and it may refuse agents. Without counters, we go by its
 * threads. The Service Thread starts after signals and attach are set up, and since JDK 14 the Notification
 * Thread starts last of all. Early updates of JDK 8 do not give the kernel their threads' names. */
static bool has_started(const struct process *process) {
    int64_t start_ended;
    if (!process->has_libjvm)
        return false;
    if (counter_number(process, "sun.rt.createVmEndTime", &start_ended))
        return start_ended != 0 || age_of(process) > TIME_TO_START;
    if (process_has_thread(process, "Service Thread"))
        return age_of(process) > USUAL_TIME_TO_START || process_has_thread(process, "Notification Thread");
    return looks_like_jvm(process) && age_of(process) > TIME_TO_START;
}

static bool may_yet_start(const struct process *process) {
    if (looks_like_jvm(process) || (process->has_libjvm && process_has_thread(process, "VM Thread")))
        return age_of(process) < TIME_TO_START + SECOND;
    return age_of(process) < TIME_TO_EXEC;
}

bool readiness_await_jvm(struct process *process, pid_t pid, struct error *error) {
    while (process_read(process, pid, error)) {
        if (geteuid() != 0 && geteuid() != process->user.uid)
            return fail(error,
                        "No permission: process %d belongs to user %d. Run sonde as that user, or as root",
                        pid, process->user.uid);
        const bool may_be_jvm = process->has_our_files && (process->has_libjvm || may_yet_start(process));
        if (!process->inspectable && !may_be_jvm && !process_has_ended(pid))
            return fail(
                error,
                "No permission to inspect process %d, which has privileges that we lack. Run sonde as root",
                pid);
        if (process->stopped)
            return fail(error, "Process %d is stopped; continue it first", pid);
        /* It may have set its handlers since we looked. */
        if (has_started(process))
            return process_read(process, pid, error);
        if (!may_yet_start(process))
            return fail(error, "Process %d (%s) is not a running HotSpot JVM", pid, process->name);
        if (wait_for(-1, -1, clock_now() + 10 * MILLISECOND) == WOKEN_BY_INTERRUPT)
            return fail(error, "Interrupted");
    }
    return false;
}

bool readiness_is_native(pid_t pid) {
    struct process process;
    struct error ignored;
    while (process_read(&process, pid, &ignored) && process.inspectable && !looks_like_jvm(&process) &&
           !has_started(&process)) {
        if (!may_yet_start(&process))
            return true;
        clock_sleep(10 * MILLISECOND);
    }
    return false;
}

enum readiness readiness_now(pid_t pid) {
    struct process process;
    struct error ignored;
    if (!process_read(&process, pid, &ignored))
        return READINESS_NATIVE;
    if (has_started(&process))
        return READINESS_ATTACH;
    if (may_yet_start(&process))
        return READINESS_TOO_EARLY;
    return process.inspectable && !looks_like_jvm(&process) ? READINESS_NATIVE : READINESS_ATTACH;
}

/* For a JVM with no counters. The last mention wins, and the command line comes after the environment. */
static bool flag_disables_attach(pid_t pid) {
    static const char *const sources[] = {"environ", "cmdline"};
    static const char flag[] = "DisableAttachMechanism";
    bool disabled = false;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        size_t size;
        char *text = read_whole_file(proc_path(pid, sources[i]).text, &size);
        for (const char *at = text;
             text && (at = memmem(at + 1, size - (size_t)(at - text), flag, sizeof flag - 1)) != NULL;)
            disabled = at[-1] == '+';
        free(text);
    }
    return disabled;
}

/* A JVM that has a Signal Dispatcher thread has set its handler for SIGQUIT, and Java code cannot replace
 * it. */
static bool must_catch_sigquit(const struct process *process, bool has_dispatcher, struct error *error) {
    char file[PATH_MAX] = "-Xrs";
    if (has_dispatcher && !handler_setter_find(process, file))
        return true;
    return fail(
        error,
        "JVM %d has no attach socket. This kernel does not show whether it handles the SIGQUIT that asks for "
        "one, and %.200s could have changed that, so none was sent. Start it with -XX:+StartAttachListener, "
        "or let jcmd %d VM.version take that risk",
        process->pid, file, process->pid);
}

bool readiness_allows_sigquit(const struct process *process, struct error *error) {
    char *capabilities = counter_text(process, "sun.rt.jvmCapabilities");
    const bool disabled = capabilities ? *capabilities == '0' : flag_disables_attach(process->pid);
    free(capabilities);
    if (disabled)
        return fail(error,
                    "Attach is disabled in JVM %d (-XX:+DisableAttachMechanism). Start it without that, or "
                    "with -agentpath",
                    process->pid);
    /* Under -Xrs, a handler for SIGQUIT would be the application's own. */
    const bool has_dispatcher = process_has_thread(process, "Signal Dispatcher");
    if (process->sigquit == SIGQUIT_UNCAUGHT || (!has_dispatcher && process_has_thread(process, "VM Thread")))
        return fail(error,
                    "JVM %d has no attach socket, and does not handle the SIGQUIT that asks for one (-Xrs), "
                    "so none was sent",
                    process->pid);
    return process->sigquit == SIGQUIT_CAUGHT || must_catch_sigquit(process, has_dispatcher, error);
}

#include "cli/readiness.h"

#include "base/clock.h"
#include "base/proc.h"
#include "cli/counters.h"
#include "cli/interrupt.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIME_TO_EXEC (400 * MILLISECOND)
#define TIME_TO_START (10 * SECOND)

static uint64_t age_of(const struct process *process) {
    return clock_read(CLOCK_BOOTTIME) - process->started;
}

static bool is_launcher(const struct process *process) {
    return strcmp(process->name, "java") == 0;
}

/* The kernel knows these threads by name, except in early JDK 8. The first reads SIGQUIT; the second is
 * there from the start under -Xrs; the last starts after both would have. */
static bool has_started(const struct process *process) {
    return process->has_libjvm &&
           (process_has_thread(process, "Signal Dispatch") ||
            process_has_thread(process, "Attach Listener") || process_has_thread(process, "Service Thread") ||
            ((is_launcher(process) || *process->counters_path) && age_of(process) > TIME_TO_START));
}

static bool may_yet_start(const struct process *process) {
    const bool looks_like_jvm = process->has_libjvm && (is_launcher(process) || *process->counters_path);
    return age_of(process) < (looks_like_jvm ? TIME_TO_START + SECOND : TIME_TO_EXEC);
}

bool readiness_await_jvm(struct process *process, pid_t pid, struct error *error) {
    while (process_read(process, pid, error)) {
        if (geteuid() != 0 && geteuid() != process->uid)
            return fail(error,
                        "No permission: process %d belongs to user %d. Run sonde as that user, or as root",
                        pid, process->uid);
        if (!process->inspectable)
            return fail(
                error,
                "No permission to inspect process %d, which has privileges that we lack. Run sonde as root",
                pid);
        if (process->stopped)
            return fail(error, "Process %d is stopped; continue it first", pid);
        if (has_started(process))
            return true;
        if (!may_yet_start(process))
            return fail(error, "Process %d (%s) is not a HotSpot JVM", pid, process->name);
        if (wait_for(-1, -1, clock_now() + 10 * MILLISECOND) == WOKEN_BY_INTERRUPT)
            return fail(error, "Interrupted");
    }
    return false;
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
    const bool lacks_dispatcher =
        !process_has_thread(process, "Signal Dispatch") && process_has_thread(process, "VM Thread");
    if (!process->catches_sigquit || lacks_dispatcher)
        return fail(error,
                    "JVM %d has no attach socket, and does not handle the SIGQUIT that asks for one (-Xrs), "
                    "so none was sent",
                    process->pid);
    return true;
}

#include "base/proc.h"
#include "cli/actions.h"
#include "cli/attach/agent_client.h"
#include "cli/output/saving.h"
#include "cli/target/readiness.h"
#include "outside/outside.h"
#include "source/memory/resident.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void write_heading(const struct process *process, bool is_jvm) {
    static const char *const kinds[][2] = {
        {"ns/pid", "PID"}, {"ns/mnt", "mount"}, {"ns/user", "user"}, {"ns/net", "network"}};
    fprintf(stderr, "Process %d (%s) is %s%s, run by user %d%s\n", process->pid, process->name,
            is_jvm ? "a JVM" : "a native program", process->has_musl ? " on musl" : "", process->user.uid,
            process->has_seccomp ? " under a seccomp filter" : "");
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (proc_compare_with_ours(process->pid, kinds[i][0]) == PROC_DIFFERS) {
            fprintf(stderr, "%s%s", any ? ", " : "It has namespaces of its own: ", kinds[i][1]);
            any = true;
        }
    }
    if (process->inner_pid != process->pid)
        fprintf(stderr, ". It calls itself %d", process->inner_pid);
    fputs(any ? "\n" : "", stderr);
}

static void write_row(bool works, const char *what, const char *detail) {
    fprintf(stderr, "  %-3s  %-*s%s\n", works ? "yes" : "no", *detail ? 15 : 0, what, detail);
}

static void write_remedy(const char *command) {
    fprintf(stderr, "%22sTo change that: %s\n", "", command);
}

/* The event is never enabled. Sets errno. */
static bool we_may_watch(pid_t pid, bool with_kernel) {
    const struct perf_event_attr attributes = {.size = sizeof attributes,
                                               .type = PERF_TYPE_SOFTWARE,
                                               .config = PERF_COUNT_SW_CPU_CLOCK,
                                               .disabled = true,
                                               .exclude_kernel = !with_kernel};
    const int fd = (int)syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd >= 0 && close(fd) == 0;
}

/* `flags` are those with which a privileged CLI opens the events. */
static void write_perf_remedy(pid_t pid, const char *flags) {
    char command[96];
    const bool may = we_may_watch(pid, true);
    snprintf(command, sizeof command, "%ssonde %s%d", may ? "" : "sudo ", flags, pid);
    if (may || (geteuid() != 0 && (errno == EACCES || errno == EPERM)))
        write_remedy(command);
    else
        write_remedy("run sonde as root on the host, outside any seccomp filter");
}

/* A JVM */

static bool agent_can(const struct arguments *arguments, pid_t pid, const char *items,
                      struct error *why_not) {
    struct options options;
    struct agent_client client;
    options_init(&options);
    const bool can =
        options_parse(&options, "check,loglevel=none", why_not) && options_parse(&options, items, why_not) &&
        (!arguments->options.sampling.with_helper || options_add(&options, "fdtransfer", why_not)) &&
        options_finish(&options, why_not) &&
        agent_client_open(&client, pid, arguments->library, &options, why_not);
    if (can) {
        agent_client_close(&client);
        *why_not->text = '\0';
    }
    options_clear(&options);
    return can;
}

static void explain_jvm(const struct arguments *arguments, const struct agent_connection *connection) {
    static const char *const others[][2] = {
        {"wall", "event=wall"}, {"alloc", "event=alloc"},         {"live", "live"},
        {"lock", "event=lock"}, {"nativemem", "event=nativemem"}, {"rss", "event=rss"}};
    const pid_t pid = connection->process.pid;
    struct error cpu, kernel, user, other;
    write_heading(&connection->process, true);
    write_row(true, "agent", route_description(connection->route));
    const bool has_cpu = agent_can(arguments, pid, "event=cpu", &cpu);
    const bool has_kernel = agent_can(arguments, pid, "event=cpu,allkernel", &kernel);
    const bool has_user = has_kernel || agent_can(arguments, pid, "event=cpu-clock,alluser", &user);
    write_row(has_cpu, "cpu",
              !has_cpu     ? cpu.text
              : has_kernel ? "by perf events"
                           : "by timers, which count time in the kernel too");
    write_row(has_user, "perf's events", !has_user ? user.text : has_kernel ? "" : "outside the kernel only");
    write_row(has_kernel, "kernel frames", kernel.text);
    if (!has_kernel)
        write_perf_remedy(pid, "--fdtransfer ");
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const bool works = agent_can(arguments, pid, others[i][1], &other);
        write_row(works, others[i][0], other.text);
    }
}

static bool check_jvm(const struct arguments *arguments, pid_t pid, const char *path, struct error *error) {
    struct agent_client client;
    if (!agent_client_open(&client, pid, arguments->library, &arguments->options, error))
        return false;
    if (arguments->options.log_level <= LOG_INFO)
        explain_jvm(arguments, &client.connection);
    const bool saved = save_reply(client.reply, path, error);
    agent_client_close(&client);
    return saved;
}

/* A native program */

/* The events are closed at once. They wait for an exec, unless a symbol may have to be found in the process.
 */
static bool outside_can(const struct sampling_settings *settings, pid_t pid, struct error *why_not) {
    struct outside *outside = outside_new(settings, NULL, why_not);
    const bool can = outside && outside_add(outside, pid, !settings->perf.count, why_not);
    outside_free(outside);
    return can;
}

static void explain_native(const struct process *process) {
    const pid_t pid = process->pid;
    write_heading(process, false);
    const bool has_user = we_may_watch(pid, false);
    write_row(has_user, "cpu", has_user ? "by perf events, from outside" : strerror(errno));
    const bool has_kernel = we_may_watch(pid, true);
    write_row(has_kernel, "kernel frames",
              has_kernel ? "" : "perf events may not watch the kernel, so its time is left out");
    if (!has_kernel)
        write_perf_remedy(pid, "");
    const bool has_wall = has_user && proc_view_thread(pid, pid).status != VIEW_HIDDEN;
    write_row(has_wall, "wall", has_wall ? "" : "it takes perf events, and the right to trace the process");
    if (!has_wall)
        write_remedy("sonde -e wall -- COMMAND");
    write_row(false, "alloc, lock", "only in a JVM");
    write_row(false, "nativemem", "only inside the process");
    write_remedy("sonde -e nativemem -- COMMAND");
    struct error why_not = {0};
    const bool has_rss = has_user && resident_check(pid, &why_not);
    write_row(has_rss, "rss",
              has_rss    ? "by kind, without stacks"
              : has_user ? why_not.text
                         : "it takes perf events");
}

static bool check_native(const struct options *options, pid_t pid, const char *path, struct error *error) {
    struct process process;
    if (!process_read(&process, pid, error))
        return false;
    if (options->log_level <= LOG_INFO)
        explain_native(&process);
    return outside_can(&options->sampling, pid, error) && save_reply("OK", path, error);
}

bool check_run(const struct arguments *arguments, pid_t pid, struct error *error) {
    char *path = NULL;
    const bool done = saving_prepare(&arguments->options, pid, &path, error) &&
                      (readiness_is_native(pid) ? check_native(&arguments->options, pid, path, error)
                                                : check_jvm(arguments, pid, path, error));
    free(path);
    return done;
}

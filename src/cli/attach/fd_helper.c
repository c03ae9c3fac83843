#include "cli/attach/fd_helper.h"

#include "base/channel.h"
#include "base/hash_table.h"
#include "base/proc.h"
#include "base/rootfs.h"
#include "cli/attach/listener.h"
#include "cli/terminal/interrupt.h"
#include "perf/counter.h"
#include "perf/transfer.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 100 };

struct helper {
    const struct sampling_settings *settings;
    int threads; /* the target's folder in /proc, which no later process of its id can take over */
    struct idmap outer_tids;
};

/* Returns the thread's id in its own PID namespace, or 0 if the thread is not the target's. */
static pid_t inner_tid(const struct helper *helper, pid_t tid) {
    char name[32];
    snprintf(name, sizeof name, "%d/status", tid);
    char *status = read_whole_file(descriptor_path(helper->threads, name).text, NULL);
    const pid_t inner = status ? proc_status_inner_id(status) : 0;
    free(status);
    return inner;
}

/* The newest threads are listed last. */
static pid_t outer_tid(struct helper *helper, pid_t inner) {
    uint32_t known = (uint32_t)inner;
    idmap_get(&helper->outer_tids, (uint64_t)inner, &known);
    pid_t outer = inner_tid(helper, (pid_t)known) == inner ? (pid_t)known : 0;
    pid_list all = {0};
    if (!outer)
        proc_list_ids(descriptor_path(helper->threads, ".").text, &all);
    while (!outer && all.count) {
        const pid_t tid = all.items[--all.count], its_own = inner_tid(helper, tid);
        idmap_put(&helper->outer_tids, (uint64_t)its_own, (uint32_t)tid);
        outer = its_own == inner ? tid : 0;
    }
    free(all.items);
    return outer;
}

/* A breakpoint's address cannot be checked, since only the target knows where its symbols are. Probes are
 * refused, since the target could plant one in any file. */
static bool was_asked_for(const struct sampling_settings *settings, const struct perf_event_attr *requested) {
    for (uint32_t i = 0; i < settings->perf.count; i++) {
        const struct perf_spec *spec = &settings->perf.events[i];
        const struct perf_event_attr asked = perf_attributes(spec);
        if (spec->kind != PERF_KPROBE && spec->kind != PERF_UPROBE && requested->type == asked.type &&
            requested->config == asked.config && requested->config2 == asked.config2 &&
            requested->bp_type == asked.bp_type &&
            (*spec->symbol ? requested->bp_addr <= INT64_MAX : requested->config1 == asked.config1))
            return true;
    }
    return settings->engine && requested->type == PERF_TYPE_SOFTWARE &&
           requested->config == PERF_COUNT_SW_CPU_CLOCK;
}

/* Copies the attributes field by field, so that a sample reveals nothing of the kernel but its stack. */
static struct perf_event_attr granted(const struct perf_event_attr *requested) {
    return (struct perf_event_attr){
        .size = sizeof *requested,
        .type = requested->type,
        .config = requested->config,
        .config1 = requested->config1,
        .config2 = requested->config2,
        .bp_type = requested->bp_type,
        .sample_period = requested->sample_period,
        .sample_type =
            requested->sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER),
        .read_format = requested->read_format,
        .sample_regs_user = requested->sample_regs_user,
        .disabled = requested->disabled,
        .precise_ip = requested->precise_ip,
        .exclude_user = requested->exclude_user,
        .exclude_kernel = requested->exclude_kernel,
        .exclude_hv = requested->exclude_hv,
        .exclude_callchain_kernel = requested->exclude_callchain_kernel,
        .exclude_callchain_user = requested->exclude_callchain_user,
        .watermark = requested->watermark,
        .wakeup_watermark = requested->wakeup_watermark,
        .sigtrap = requested->sigtrap,
        .remove_on_exec = requested->remove_on_exec,
        .sig_data = requested->sig_data,
    };
}

/* The thread is checked again afterwards, since its id may have passed to another meanwhile. */
static int open_event(struct helper *helper, const struct transfer_request *request, int group) {
    const struct perf_event_attr attributes = granted(&request->attributes);
    errno = TRANSFER_DECLINED;
    if (request->kind != TRANSFER_EVENT || !was_asked_for(helper->settings, &attributes))
        return -1;
    const pid_t tid = request->tid > 0 ? outer_tid(helper, request->tid) : 0;
    errno = ESRCH;
    const int fd = tid ? (int)syscall(SYS_perf_event_open, &attributes, tid, -1, group, 0) : -1;
    if (fd < 0 || inner_tid(helper, tid) == request->tid)
        return fd;
    close(fd);
    errno = ESRCH;
    return -1;
}

static void serve(struct helper *helper, int target) {
    for (bool replied = true; replied;) {
        struct transfer_request request = {0};
        int group;
        if (transfer_receive(target, &request, sizeof request, &group) <= 0)
            return;
        const int fd = request.kind == TRANSFER_KERNEL_SYMBOLS ? open("/proc/kallsyms", O_RDONLY)
                                                               : open_event(helper, &request, group);
        const struct transfer_reply reply = {request.kind, fd < 0 ? errno : 0, request.tid};
        replied = transfer_send(target, &reply, sizeof reply, fd);
        close(fd);
        close(group);
    }
}

static int await_target(int listener, pid_t target, pid_t parent) {
    while (getppid() == parent) {
        const bool is_pending = poll(&(struct pollfd){listener, POLLIN, 0}, 1, POLL_MILLISECONDS) > 0;
        const int fd = is_pending ? accept(listener, NULL, NULL) : -1;
        if (socket_peer(fd) == target)
            return fd;
        close(fd);
    }
    return -1;
}

/* The helper may run long after the CLI has exited, so it keeps no terminal, pipe, lock or working folder of
 * ours. */
static void become_helper(int listener, const struct process *process,
                          const struct sampling_settings *settings, pid_t parent) {
    setsid();
    interrupt_release();
    if (dup2(listener, 0) != 0 || syscall(SYS_close_range, 1U, ~0U, 0) != 0)
        for (int fd = 1; fd < FD_SETSIZE; fd++)
            close(fd);
    struct helper helper = {settings, .threads = process_open(process, "task", O_RDONLY)};
    const int target = chdir("/") == 0 ? await_target(0, process->pid, parent) : -1;
    close(0);
    serve(&helper, target);
    _exit(0);
}

bool fd_helper_start(const struct process *process, const struct sampling_settings *settings,
                     char item[FD_HELPER_ITEM_BYTES], struct error *error) {
    struct secret id;
    if (!secret_new(&id, error))
        return false;
    snprintf(item, FD_HELPER_ITEM_BYTES, "fdtransfer=@sonde-fd-%s", id.text);
    const int listener = socket_beside(process, SOCK_SEQPACKET);
    const pid_t parent = getpid(), child = listen_at(listener, strchr(item, '@') + 1) ? fork() : -1;
    if (child == 0)
        become_helper(listener, process, settings, parent);
    if (child < 0)
        fail_errno(error, "Cannot start the helper for --fdtransfer, which needs root");
    close(listener);
    return child > 0;
}

#include "cli/attach.h"

#include "base/channel.h"
#include "base/clock.h"
#include "base/proc.h"
#include "cli/interrupt.h"
#include "cli/readiness.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ARGUMENT_BYTES = 1024 };
#define LISTENER_PATIENCE (5 * SECOND) /* the JVM may be in a long collection */

/* A socket that a dead JVM left, or that someone else made, does not count. */
static int connect_to_listener(const struct process *process) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/%d/root/tmp/.java_pid%d", process->pid,
             process->inner_pid);
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 ||
        (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 && socket_peer(fd) == process->pid))
        return fd;
    close(fd);
    return -1;
}

/* Without this file, which must be its own user's, the JVM answers SIGQUIT with a thread dump. */
static bool create_trigger(const struct process *process, struct proc_path *path, struct error *error) {
    static const char *const folders[] = {"root/tmp", "cwd"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        char entry[64];
        snprintf(entry, sizeof entry, "%s/.attach_pid%d", folders[i], process->inner_pid);
        *path = proc_path(process->pid, entry);
        const int fd = open(path->text, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
        if (fd >= 0)
            return close(fd) == 0;
    }
    return fail_errno(error,
                      "Cannot ask JVM %d to listen: no file can be made in its /tmp or its working folder",
                      process->pid);
}

static void explain_silence(const struct process *process, struct error *error) {
    if (process_has_thread(process, "Attach Listener"))
        fail(error,
             "JVM %d listens, but its socket /tmp/.java_pid%d has been removed, and this JVM does not make a "
             "new one. "
             "Restart it, and keep cleaners away from that file",
             process->pid, process->inner_pid);
    else
        fail(
            error,
            "JVM %d did not open its attach socket: it is hung, attach is disabled, or its /tmp is read-only",
            process->pid);
}

static int start_listener(const struct process *process, struct error *error) {
    struct proc_path trigger;
    if (!create_trigger(process, &trigger, error))
        return -1;
    int fd = -1;
    bool waiting =
        kill(process->pid, SIGQUIT) == 0 || fail_errno(error, "Cannot signal process %d", process->pid);
    const uint64_t began = clock_now();
    while (waiting && (fd = connect_to_listener(process)) < 0) {
        const uint64_t waited = clock_now() - began;
        if (wait_for(-1, -1, clock_now() + MILLISECOND + waited / 8) == WOKEN_BY_INTERRUPT) {
            waiting = fail(error, "Interrupted");
        } else if (kill(process->pid, 0) != 0) {
            waiting = fail(error, "Process exited");
        } else if (waited > LISTENER_PATIENCE) {
            explain_silence(process, error);
            waiting = false;
        }
    }
    unlink(trigger.text);
    return fd;
}

static int open_listener(const struct process *process, struct error *error) {
    const int fd = connect_to_listener(process);
    return fd >= 0 || !readiness_allows_sigquit(process, error) ? fd : start_listener(process, error);
}

/* JDK 8 talks only to its own user and group. It also keeps root from writing where the target points. */
static int open_listener_as_its_user(const struct process *process, struct error *error) {
    const uid_t uid = geteuid();
    const gid_t gid = getegid();
    const bool switched = (setegid(process->gid) == 0 || uid == process->uid) && seteuid(process->uid) == 0;
    if (!switched)
        fail_errno(error, "No permission to act as user %d, who runs process %d", process->uid, process->pid);
    const int fd = switched ? open_listener(process, error) : -1;
    if (seteuid(uid) != 0 || setegid(gid) != 0)
        abort();
    return fd;
}

int attach_send(struct process *process, pid_t pid, const char *command,
                const char *const arguments[ATTACH_ARGUMENTS], struct error *error) {
    const char *const words[] = {"1", command, arguments[0], arguments[1], arguments[2]};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strlen(words[i]) > MAX_ARGUMENT_BYTES) {
            fail(error, "The JVM takes at most %d bytes in an argument: %.60s...", MAX_ARGUMENT_BYTES,
                 words[i]);
            return -1;
        }
    }
    const int fd = readiness_await_jvm(process, pid, error) ? open_listener_as_its_user(process, error) : -1;
    for (size_t i = 0; fd >= 0 && i < COUNT_OF(words); i++) {
        if (!socket_send_all(fd, words[i], strlen(words[i]) + 1)) {
            fail_errno(error, "JVM %d refused the connection", pid);
            close(fd);
            return -1;
        }
    }
    return fd;
}

int attach_read_reply(int socket, FILE *out) {
    char block[4096], status[16] = "";
    size_t status_size = 0;
    bool past_status = false;
    for (ssize_t got; wait_for(socket, -1, UINT64_MAX) == WOKEN_BY_FIRST &&
                      (got = read(socket, block, sizeof block)) > 0;) {
        const char *at = block;
        for (; !past_status && at < block + got; at++) {
            past_status = *at == '\n';
            if (status_size + 1 < sizeof status)
                status[status_size++] = *at;
        }
        fwrite(at, 1, (size_t)(block + got - at), out);
    }
    close(socket);
    return past_status ? (int)strtol(status, NULL, 10) : -1;
}

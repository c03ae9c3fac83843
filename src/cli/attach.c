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
#include <sys/file.h>
#include <unistd.h>

enum { MAX_ARGUMENT_BYTES = 1024 };
#define LISTENER_PATIENCE (5 * SECOND) /* the JVM may be in a long collection */

/* Opened with our own rights, since its user has none to /proc/PID/root if the JVM holds capabilities. They
 * also let us tidy up after it has gone. */
struct folders {
    int tmp, working;
};

/* A socket that a dead JVM left, or that someone else made, does not count. */
static int connect_to_listener(const struct process *process, const struct folders *folders) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/.java_pid%d", folders->tmp,
             process->inner_pid);
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 ||
        (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 && socket_peer(fd) == process->pid))
        return fd;
    close(fd);
    return -1;
}

static bool create_file(int folder, const char *name) {
    const int fd = openat(folder, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    return fd >= 0 && close(fd) == 0;
}

static void explain_silence(const struct process *process, struct error *error) {
    if (process_has_thread(process, "Attach Listener"))
        fail(error,
             "JVM %d listens, but its socket /tmp/.java_pid%d has been removed, and this JVM does not make a "
             "new one. Restart it, and keep cleaners away from that file",
             process->pid, process->inner_pid);
    else
        fail(error, "JVM %d did not open its attach socket: it is hung, or attach is disabled", process->pid);
}

/* Polls ever more slowly. False when it is no use to wait on. */
static bool pause_for(const struct process *process, uint64_t began, struct error *error) {
    const uint64_t waited = clock_now() - began;
    if (waited > LISTENER_PATIENCE) {
        explain_silence(process, error);
        return false;
    }
    if (wait_for(-1, -1, clock_now() + MILLISECOND + waited / 8) == WOKEN_BY_INTERRUPT)
        return fail(error, "Interrupted");
    return !process_has_ended(process->pid) || fail(error, "Process exited");
}

static int signal_and_connect(const struct process *process, const struct folders *folders,
                              struct error *error) {
    if (kill(process->pid, SIGQUIT) != 0) {
        fail_errno(error, "Cannot signal process %d", process->pid);
        return -1;
    }
    int fd;
    const uint64_t began = clock_now();
    while ((fd = connect_to_listener(process, folders)) < 0 && pause_for(process, began, error)) {
    }
    return fd;
}

/* Without the trigger file, which must be its own user's, the JVM answers SIGQUIT with a thread dump. */
static int start_listener(const struct process *process, const struct folders *folders, struct error *error) {
    char trigger[32];
    snprintf(trigger, sizeof trigger, ".attach_pid%d", process->inner_pid);
    if (faccessat(folders->tmp, ".", W_OK, AT_EACCESS) != 0) {
        fail_errno(error, "JVM %d cannot make its attach socket in its /tmp", process->pid);
        return -1;
    }
    const bool in_tmp = create_file(folders->tmp, trigger);
    if (!in_tmp && !create_file(folders->working, trigger)) {
        fail_errno(error,
                   "Cannot ask JVM %d to listen: no file can be made in its /tmp or its working folder",
                   process->pid);
        return -1;
    }
    const int fd = signal_and_connect(process, folders, error);
    unlinkat(in_tmp ? folders->tmp : folders->working, trigger, 0);
    return fd;
}

typedef int opener(const struct process *process, const struct folders *folders, struct error *error);

static int try_listener(const struct process *process, const struct folders *folders, struct error *error) {
    (void)error;
    return connect_to_listener(process, folders);
}

/* JDK 8 talks only to its own user and group. It also keeps root from writing where the target points. */
static int as_its_user(opener *open_socket, const struct process *process, const struct folders *folders,
                       struct error *error) {
    const uid_t uid = geteuid();
    const gid_t gid = getegid();
    const bool switched = (setegid(process->gid) == 0 || uid == process->uid) && seteuid(process->uid) == 0;
    if (!switched)
        fail_errno(error, "No permission to act as user %d, who runs process %d", process->uid, process->pid);
    const int fd = switched ? open_socket(process, folders, error) : -1;
    if (seteuid(uid) != 0 || setegid(gid) != 0)
        abort();
    return fd;
}

static int open_entry(const struct process *process, const char *entry, int flags) {
    return open(proc_path(process->pid, entry).text, flags | O_DIRECTORY | O_CLOEXEC);
}

/* Two CLIs must not both send SIGQUIT, for the second one would bring a thread dump. A lock on the JVM's
 * folder in /proc leaves no file behind. It is only a courtesy, so one that is not given up in time is passed
 * over. */
static bool take_turn(const struct process *process, int lock, struct error *error) {
    const uint64_t began = clock_now();
    while (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        if (!pause_for(process, began, error))
            return clock_now() - began > LISTENER_PATIENCE;
    return true;
}

static int connect_or_start(const struct process *process, const struct folders *folders,
                            struct error *error) {
    const int lock = open_entry(process, ".", O_RDONLY);
    int fd = -1;
    if (take_turn(process, lock, error)) {
        fd = as_its_user(try_listener, process, folders, error);
        if (fd < 0 && readiness_allows_sigquit(process, error))
            fd = as_its_user(start_listener, process, folders, error);
    }
    close(lock);
    return fd;
}

static int open_listener(const struct process *process, struct error *error) {
    const struct folders folders = {.working = open_entry(process, "cwd", O_PATH),
                                    .tmp = open_entry(process, "root/tmp", O_PATH)};
    int fd = -1;
    if (folders.tmp >= 0)
        fd = connect_or_start(process, &folders, error);
    else if (process_has_ended(process->pid))
        fail(error, "Process exited");
    else
        fail(error, "Cannot reach the /tmp of JVM %d, where its attach socket belongs", process->pid);
    close(folders.tmp);
    close(folders.working);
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
    const int fd = readiness_await_jvm(process, pid, error) ? open_listener(process, error) : -1;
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
    enum woken woken;
    for (ssize_t got; (woken = wait_for(socket, -1, UINT64_MAX)) == WOKEN_BY_FIRST &&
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
    return past_status && woken != WOKEN_BY_INTERRUPT ? (int)strtol(status, NULL, 10) : ATTACH_NO_STATUS;
}

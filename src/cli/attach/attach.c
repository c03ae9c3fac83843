#include "cli/attach/attach.h"

#include "base/channel.h"
#include "base/clock.h"
#include "base/rootfs.h"
#include "base/text.h"
#include "cli/target/impersonate.h"
#include "cli/target/readiness.h"
#include "cli/terminal/interrupt.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ARGUMENT_BYTES = 1024, TIMEOUT_SECONDS = 5 };

/* Where the kernel hides the listening process, we check the socket's file instead. Another user cannot
 * create a socket that belongs to the JVM's user, and can redirect us to another JVM's socket only with a
 * link. */
static bool is_from_its_user(const struct attach_context *attach, const char *name, int file) {
    struct stat named, opened;
    return fstatat(attach->tmp, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && fstat(file, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino &&
           opened.st_uid == attach->process->user.uid;
}

/* A socket that a dead JVM left, or that someone else made, does not count. */
static int connect_to_listener(const struct attach_context *attach) {
    char name[32];
    snprintf(name, sizeof name, ".java_pid%d", attach->process->inner_pid);
    const int file = rootfs_find(attach->tmp, name, S_IFSOCK);
    if (file < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%.64s", descriptor_path(file, NULL).text);
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool connected = fd >= 0 && channel_set_timeout(fd, TIMEOUT_SECONDS) &&
                           connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                           (socket_hides_peer(fd) ? is_from_its_user(attach, name, file)
                                                  : socket_peer(fd) == attach->process->pid);
    close(file);
    if (!connected)
        close(fd);
    return connected ? fd : -1;
}

/* Never opens a file that already exists. */
static bool create_file(int folder, const char *name) {
    unlinkat(folder, name, 0);
    return mknodat(folder, name, S_IFREG | 0600, 0) == 0;
}

static bool is_empty(const struct process *process, const char *entry) {
    char *text = read_whole_file(proc_path(process->pid, entry).text, NULL);
    const bool empty = text && !*text;
    free(text);
    return empty;
}

/* A JVM changes its socket's owner to its own user and group, which fails if the user namespace maps no ids.
 * We do not write an id map, because it could not be removed again. */
static void explain_missing_socket(const struct process *process, struct error *error) {
    if (is_empty(process, "uid_map") || is_empty(process, "gid_map"))
        fail(error,
             "JVM %d cannot make its attach socket, because its user namespace maps no ids. Start it under "
             "unshare --map-current-user, or with -agentpath",
             process->pid);
    else if (process_has_thread(process, "Attach Listener"))
        fail(error,
             "JVM %d listens, but its socket /tmp/.java_pid%d has been removed, and this JVM does not make a "
             "new one. Restart it, and keep cleaners away from that file",
             process->pid, process->inner_pid);
    else
        fail(error, "JVM %d did not open its attach socket: it is hung, or attach is disabled", process->pid);
}

static int signal_and_connect(const struct attach_context *attach, struct error *error) {
    if (kill(attach->process->pid, SIGQUIT) != 0) {
        fail_errno(error, "Cannot signal process %d", attach->process->pid);
        return -1;
    }
    int fd;
    const uint64_t began = clock_now();
    while ((fd = connect_to_listener(attach)) < 0 && attach_context_pause(attach, began, error)) {
    }
    if (fd < 0 && !*error->text)
        explain_missing_socket(attach->process, error);
    return fd;
}

/* Without the trigger file, which must be its own user's, the JVM answers SIGQUIT with a thread dump. */
static int start_listener(const struct attach_context *attach, struct error *error) {
    char trigger[32];
    snprintf(trigger, sizeof trigger, ".attach_pid%d", attach->process->inner_pid);
    const bool in_tmp = create_file(attach->tmp, trigger);
    if (!in_tmp && !create_file(attach->working, trigger)) {
        fail_errno(error,
                   "Cannot ask JVM %d to listen: no file can be made in its /tmp or its working folder",
                   attach->process->pid);
        return -1;
    }
    const int fd = signal_and_connect(attach, error);
    unlinkat(in_tmp ? attach->tmp : attach->working, trigger, 0);
    return fd;
}

/* JDK 8 talks only to its own user and group. */
int attach_connect(struct attach_context *attach, struct error *error) {
    struct impersonation impersonation;
    if (!impersonate(&impersonation, attach->process, error))
        return -1;
    int fd = connect_to_listener(attach);
    impersonation_end(&impersonation);
    if (fd < 0 && readiness_allows_sigquit(attach->process, error) &&
        attach_context_make_tmp_writable(attach, error) &&
        impersonate(&impersonation, attach->process, error)) {
        fd = start_listener(attach, error);
        impersonation_end(&impersonation);
    }
    return fd;
}

bool attach_send(int socket, const char *command, const char *const arguments[ATTACH_ARGUMENTS],
                 struct error *error) {
    const char *const words[] = {"1", command, arguments[0], arguments[1], arguments[2]};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strlen(words[i]) > MAX_ARGUMENT_BYTES)
            return fail(error, "The JVM takes at most %d bytes in an argument: %.60s...", MAX_ARGUMENT_BYTES,
                        words[i]);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!socket_send_all(socket, words[i], strlen(words[i]) + 1))
            return fail_errno(error, "The JVM refused the connection");
    return true;
}

int attach_read_reply(int socket, uint64_t deadline, size_t max_kept, struct writer *out) {
    char block[4096], status[16] = "";
    size_t status_size = 0;
    bool past_status = false;
    enum woken woken = WOKEN_BY_FIRST;
    for (ssize_t got; !out->failure && !out->buffer.out_of_memory && out->buffer.size <= max_kept &&
                      (woken = wait_for(socket, -1, deadline)) == WOKEN_BY_FIRST &&
                      (got = read(socket, block, sizeof block)) > 0;) {
        const char *at = block;
        for (; !past_status && at < block + got; at++) {
            if (status_size + 1 == sizeof status)
                return ATTACH_NO_STATUS;
            past_status = (status[status_size++] = *at) == '\n';
        }
        writer_add(out, at, (size_t)(block + got - at));
        if (interrupt_is_waiting() || clock_now() > deadline)
            return ATTACH_NO_STATUS;
    }
    return past_status && woken == WOKEN_BY_FIRST ? (int)strtol(status, NULL, 10) : ATTACH_NO_STATUS;
}

int attach_agent_result(const char *reply) {
    static const char later_form[] = "return code: ";
    const char *number = reply + (starts_with(reply, later_form) ? strlen(later_form) : 0);
    return isdigit((unsigned char)*number) ? (int)strtol(number, NULL, 10) : ATTACH_NO_STATUS;
}

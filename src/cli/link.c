#include "cli/link.h"

#include "base/channel.h"
#include "base/clock.h"
#include "base/proc.h"
#include "base/text.h"
#include "cli/attach.h"
#include "cli/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60, BACKLOG = 16, MAX_HELLO_BYTES = 64 };

/* The real path, so that the library's other names all lead to one copy in the target. */
static bool locate_library(const char *given, char path[PATH_MAX], struct error *error) {
    char beside[PATH_MAX + 32];
    if (!given) {
        if (!realpath("/proc/self/exe", path))
            return fail_errno(error, "Cannot find this program's own folder");
        snprintf(beside, sizeof beside, "%.*s../lib/libsonde.so", (int)(file_name_of(path) - path), path);
    }
    if (realpath(given ? given : beside, path))
        return true;
    /* It may exist only in the target's file system. */
    snprintf(path, PATH_MAX, "%s", given ? given : "");
    return *path == '/' || fail_errno(error, "Cannot find the agent library %s", given ? given : beside);
}

static bool same_file(int first, int second) {
    struct stat one, other;
    return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_ino == other.st_ino;
}

/* An abstract name is seen only in the network namespace where its socket was made. A process that we may not
 * look at is left for the attach to explain. */
static int socket_beside(pid_t pid, struct error *error) {
    const int own = open(proc_path(PROC_SELF, "ns/net").text, O_RDONLY | O_CLOEXEC);
    const int theirs = open(proc_path(pid, "ns/net").text, O_RDONLY | O_CLOEXEC);
    const bool apart = own >= 0 && theirs >= 0 && !same_file(own, theirs);
    int fd = -1;
    if (apart && setns(theirs, CLONE_NEWNET) != 0)
        fail(error,
             "No permission to enter the network namespace of process %d. Run sonde inside it, or as root "
             "with CAP_SYS_ADMIN",
             pid);
    else if ((fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0)
        fail_errno(error, "Cannot open a socket for the agent");
    if (apart)
        setns(own, CLONE_NEWNET);
    close(own);
    close(theirs);
    return fd;
}

static int listen_for_agent(pid_t pid, char *option, size_t option_size, struct error *error) {
    const int fd = socket_beside(pid, error);
    if (fd < 0)
        return -1;
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) == sizeof random) {
        snprintf(option, option_size, CHANNEL_OPTION "sonde-%016" PRIx64, random);
        struct sockaddr_un address;
        const socklen_t address_size = channel_address(option + strlen(CHANNEL_OPTION), &address);
        if (bind(fd, (struct sockaddr *)&address, address_size) == 0 && listen(fd, BACKLOG) == 0)
            return fd;
    }
    fail_errno(error, "Cannot open a socket for the agent");
    close(fd);
    return -1;
}

static bool readable_by(const struct process *process, const char *absolute_path) {
    const int root = open(proc_path(process->pid, "root").text, O_PATH | O_CLOEXEC);
    const uid_t uid = geteuid();
    const gid_t gid = getegid();
    const bool switched = setegid(process->gid) == 0 && seteuid(process->uid) == 0;
    const bool readable = !switched || faccessat(root, absolute_path + 1, R_OK, AT_EACCESS) == 0;
    if (seteuid(uid) != 0 || setegid(gid) != 0)
        abort();
    close(root);
    return readable;
}

/* JDK 8 gives no reason, and later ones give only the loader's. */
static const char *likely_cause(const struct process *process, const char *library) {
    char *path = process_path(process, library);
    struct statvfs mount = {0};
    const char *cause = NULL;
    if (!path || (statvfs(path, &mount) != 0 && errno != EACCES))
        cause = "that file does not exist in its file system. Copy it there, and name it with --libpath";
    else if (!readable_by(process, path))
        cause = "its user may not read that file. Copy it to where that user can, and name it with --libpath";
    else if (mount.f_flag & ST_NOEXEC)
        cause = "that file is on a noexec mount. Copy it to another, and name it with --libpath";
    else if (process->has_musl)
        cause = "it uses the musl C library, and the agent was built for glibc";
    free(path);
    return cause;
}

static bool explain_refusal(struct link *link, const char *library, struct error *error) {
    char reply[512] = "";
    FILE *out = fmemopen(reply, sizeof reply - 1, "w");
    if (!out)
        return fail_memory(error);
    const int status = attach_read_reply(link->attach_socket, out);
    link->attach_socket = -1;
    fclose(out);
    const pid_t pid = link->process.pid;
    if (status == ATTACH_NO_STATUS || process_has_ended(pid))
        return fail(error, "Process exited, or closed the connection without an answer");
    const char *cause = likely_cause(&link->process, library);
    if (cause)
        return fail(error, "JVM %d cannot load %s: %s", pid, library, cause);
    char *text = text_to_utf8(reply, strlen(reply));
    if (text)
        text_make_one_line(text);
    fail(error, "JVM %d did not connect sonde's agent %s (status %d): %s", pid, library, status,
         text && *text ? text : "it gave no reason");
    free(text);
    return false;
}

/* The JVM answers the attach only after the agent has run, so an answer first means that it did not. */
static bool accept_agent(struct link *link, int listener, const char *library, struct error *error) {
    const uint64_t deadline = clock_now() + PATIENCE_SECONDS * SECOND;
    enum woken woken;
    while ((woken = wait_for(listener, link->attach_socket, deadline)) == WOKEN_BY_FIRST) {
        const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0)
            return fail_errno(error, "Cannot accept the agent's connection");
        if (socket_peer(fd) == link->process.pid && channel_set_patience(fd, PATIENCE_SECONDS)) {
            link->channel = fd;
            return true;
        }
        close(fd);
    }
    if (woken == WOKEN_BY_SECOND)
        return explain_refusal(link, library, error);
    return woken == WOKEN_BY_INTERRUPT ? fail(error, "Interrupted")
                                       : fail(error, "JVM %d does not answer", link->process.pid);
}

static bool send_command(int channel, const struct options *options, struct error *error) {
    struct message hello;
    if (!channel_receive(channel, MAX_HELLO_BYTES, &hello))
        return fail(error, "Process exited");
    const bool same_protocol = hello.type == MESSAGE_HELLO && strcmp(hello.body, CHANNEL_PROTOCOL) == 0;
    free(hello.body);
    if (!same_protocol)
        return fail(error, "Another version of sonde's agent is loaded in the target. Use that version's "
                           "CLI, or put this agent at a new path");
    char *items = NULL;
    size_t size;
    FILE *out = open_memstream(&items, &size);
    for (uint32_t i = 0; out && i < options->items.count; i++)
        fwrite(options->items.items[i], 1, strlen(options->items.items[i]) + 1, out);
    const bool sent = out && fclose(out) == 0 && channel_send(channel, MESSAGE_COMMAND, items, size);
    free(items);
    return sent || fail_errno(error, "Cannot send the command");
}

bool link_open(struct link *link, pid_t pid, const char *library, const struct options *options,
               struct error *error) {
    *link = (struct link){.channel = -1, .attach_socket = -1};
    char path[PATH_MAX], option[64];
    const int listener =
        locate_library(library, path, error) ? listen_for_agent(pid, option, sizeof option, error) : -1;
    if (listener < 0)
        return false;
    link->attach_socket =
        attach_send(&link->process, pid, "load", (const char *const[]){path, "true", option}, error);
    const bool linked = link->attach_socket >= 0 && accept_agent(link, listener, path, error) &&
                        send_command(link->channel, options, error);
    close(listener);
    if (!linked)
        link_close(link);
    return linked;
}

void link_close(struct link *link) {
    close(link->channel);
    close(link->attach_socket);
}

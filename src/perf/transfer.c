#include "perf/transfer.h"

#include "base/channel.h"
#include "base/descriptor.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 3 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* protects the socket */
static struct watched_descriptor helper = {.fd = -1};
static _Atomic pid_t served_process; /* not a forked child */

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

bool transfer_send(int socket, const void *bytes, size_t size, int fd) {
    union control control = {.bytes = ""};
    control.header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    const struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = fd < 0 ? 0 : sizeof control};
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == (ssize_t)size;
}

/* There is room for one descriptor only; the kernel closes any others. */
ssize_t transfer_receive(int socket, void *bytes, size_t capacity, int *fd) {
    union control control = {.bytes = ""};
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, capacity},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof *fd)};
    const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    *fd = -1;
    if (size >= 0 && control.header.cmsg_len == CMSG_LEN(sizeof *fd) &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    return size;
}

bool transfer_begin(const char *socket_name, struct error *error) {
    if (!*socket_name)
        return fail(error, "fdtransfer needs the socket of a helper, which the CLI starts when it attaches");
    struct sockaddr_un address;
    socklen_t address_size = channel_address(socket_name + 1, &address);
    if (*socket_name != '@') {
        snprintf(address.sun_path, sizeof address.sun_path, "%s", socket_name);
        address_size = sizeof address;
    }
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0 || !channel_set_timeout(fd, TIMEOUT_SECONDS) ||
        TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, address_size)) != 0) {
        fail_errno(error, "Cannot reach the fdtransfer helper at %s", socket_name);
        close(fd);
        return false;
    }
    pthread_mutex_init(&lock, NULL);
    helper = descriptor_watch(fd);
    served_process = getpid();
    return true;
}

static void hang_up(void) {
    if (descriptor_is_unchanged(helper))
        close(helper.fd);
    helper.fd = -1;
}

void transfer_end(void) {
    if (served_process != getpid())
        return;
    served_process = 0;
    pthread_mutex_lock(&lock);
    hang_up();
    pthread_mutex_unlock(&lock);
}

/* A helper that fails once is not asked again, so that it holds up only one new thread. */
static int ask(const struct transfer_request *request, size_t size, int group) {
    struct transfer_reply reply = {0};
    int fd = -1;
    pthread_mutex_lock(&lock);
    if (!descriptor_is_unchanged(helper) || !transfer_send(helper.fd, request, size, group) ||
        transfer_receive(helper.fd, &reply, sizeof reply, &fd) <= 0) {
        hang_up();
        reply.error = ECONNRESET;
    }
    pthread_mutex_unlock(&lock);
    errno = reply.error ? reply.error : EMFILE;
    return fd;
}

bool transfer_open_event(const struct perf_event_attr *attributes, pid_t tid, int group, int *fd) {
    if (!served_process || served_process != getpid())
        return false;
    const struct transfer_request request = {TRANSFER_EVENT, tid, .cpu = -1, .attributes = *attributes};
    *fd = ask(&request, sizeof request, group);
    return *fd >= 0 || errno != TRANSFER_DECLINED;
}

int transfer_kernel_symbols(void) {
    const struct transfer_request request = {.kind = TRANSFER_KERNEL_SYMBOLS};
    return served_process == getpid() ? ask(&request, sizeof request.kind, -1) : -1;
}

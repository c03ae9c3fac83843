#include "base/channel.h"

#include "base/proc.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

socklen_t channel_address(const char *name, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *const text = address->sun_path + (*name != '/');
    snprintf(text, sizeof address->sun_path - 1, "%s", name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(text));
}

bool channel_set_timeout(int socket, unsigned seconds) {
    const struct timeval limit = {.tv_sec = seconds};
    return setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 &&
           setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0;
}

/* Makes the kernel add the sender's ids to the messages in both directions. */
static bool pass_credentials(int socket) {
    return setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0;
}

int channel_connect(const char *name) {
    enum { TIMEOUT_SECONDS = 3 };
    struct sockaddr_un address;
    const socklen_t address_size = channel_address(name, &address);
    const int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (channel < 0 ||
        (channel_set_timeout(channel, TIMEOUT_SECONDS) &&
         TEMP_FAILURE_RETRY(connect(channel, (struct sockaddr *)&address, address_size)) == 0 &&
         (!socket_hides_peer(channel) || pass_credentials(channel))))
        return channel;
    close(channel);
    return -1;
}

bool socket_send_all(int socket, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t sent =
            TEMP_FAILURE_RETRY(send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

static bool receive_all(int socket, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = TEMP_FAILURE_RETRY(recv(socket, (char *)bytes + done, size - done, 0));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

bool channel_send(int socket, enum message_type type, const void *body, size_t size) {
    return channel_send_parts(socket, type, &(struct iovec){(void *)body, size}, 1);
}

bool channel_send_parts(int socket, enum message_type type, const struct iovec *parts, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    const uint32_t header[2] = {type, (uint32_t)size};
    bool sent = size <= UINT32_MAX && socket_send_all(socket, header, sizeof header);
    for (size_t i = 0; sent && i < count; i++)
        sent = socket_send_all(socket, parts[i].iov_base, parts[i].iov_len);
    return sent;
}

bool channel_send_text(int socket, enum message_type type, const char *text) {
    return channel_send(socket, type, text, strlen(text));
}

bool channel_receive(int socket, size_t max_size, struct message *message) {
    uint32_t header[2];
    if (!receive_all(socket, header, sizeof header) || header[1] > max_size)
        return false;
    char *body = malloc((size_t)header[1] + 1);
    if (!body || !receive_all(socket, body, header[1])) {
        free(body);
        return false;
    }
    body[header[1]] = '\0';
    *message = (struct message){.type = header[0], .size = header[1], .body = body};
    return true;
}

bool channel_expect(int socket, enum message_type type, const char *text) {
    uint32_t header[2];
    char body[64];
    const size_t size = strlen(text);
    return receive_all(socket, header, sizeof header) && header[0] == type && header[1] == size &&
           size <= sizeof body && receive_all(socket, body, size) && memcmp(body, text, size) == 0;
}

static pid_t connected_process(int socket) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

bool socket_hides_peer(int socket) {
    return connected_process(socket) == getpid();
}

/* gVisor reports the sender's thread id, not its process id. */
static pid_t process_of(pid_t tid) {
    char *status = tid > 0 ? read_whole_file(proc_path(tid, "status").text, NULL) : NULL;
    const char *group = status ? proc_status_field(status, "Tgid") : NULL;
    const pid_t pid = group ? (pid_t)strtol(group, NULL, 10) : tid;
    free(status);
    return pid;
}

/* The byte stays in the socket. */
static pid_t sender_of_next_byte(int socket) {
    enum { TIMEOUT_MILLISECONDS = 1000 };
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (!pass_credentials(socket) ||
        poll(&(struct pollfd){socket, POLLIN, 0}, 1, TIMEOUT_MILLISECONDS) != 1 ||
        recvmsg(socket, &message, MSG_PEEK | MSG_DONTWAIT) != 1)
        return 0;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    struct ucred sender = {0};
    if (header && header->cmsg_type == SCM_CREDENTIALS)
        memcpy(&sender, CMSG_DATA(header), sizeof sender);
    return process_of(sender.pid);
}

pid_t socket_peer(int socket) {
    return socket_hides_peer(socket) ? sender_of_next_byte(socket) : connected_process(socket);
}

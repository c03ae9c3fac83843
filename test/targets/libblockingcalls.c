/* Calls that SA_RESTART does not restart. The sockets are local, unnamed and its own. */
#include <errno.h>
#include <jni.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum kind { POLL, EPOLL_WAIT, SELECT, NANOSLEEP, ACCEPT, CONNECT };

static bool uninterrupted(int result) {
    return result >= 0 || errno != EINTR;
}

static int timed_socket(struct timeval limit) {
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    return fd;
}

/* The first connection fills the queue, so the second waits. */
static bool socket_call(enum kind kind, struct timeval limit) {
    const int server = timed_socket(limit), first = timed_socket(limit), second = timed_socket(limit);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    bool whole = bind(server, (struct sockaddr *)&address, sizeof address.sun_family) == 0 &&
                 listen(server, 0) == 0 && getsockname(server, (struct sockaddr *)&address, &size) == 0;
    if (kind == ACCEPT)
        whole = whole && uninterrupted(accept(server, NULL, NULL));
    else
        whole = whole && connect(first, (struct sockaddr *)&address, size) == 0 &&
                uninterrupted(connect(second, (struct sockaddr *)&address, size));
    close(server);
    close(first);
    close(second);
    return whole;
}

static bool wait_for_no_event(int millis) {
    const int fd = epoll_create1(0);
    const bool whole = uninterrupted(epoll_wait(fd, &(struct epoll_event){0}, 1, millis));
    close(fd);
    return whole;
}

JNIEXPORT jboolean JNICALL Java_BlockingCalls_call(JNIEnv *jni, jclass owner, jint kind, jint millis) {
    (void)jni, (void)owner;
    struct timeval limit = {millis / 1000, millis % 1000 * 1000L};
    switch (kind) {
    case POLL:
        return uninterrupted(poll(NULL, 0, millis));
    case EPOLL_WAIT:
        return wait_for_no_event(millis);
    case SELECT:
        return uninterrupted(select(0, NULL, NULL, NULL, &limit));
    case NANOSLEEP:
        return uninterrupted(nanosleep(&(struct timespec){limit.tv_sec, limit.tv_usec * 1000}, NULL));
    default:
        return socket_call((enum kind)kind, limit);
    }
}

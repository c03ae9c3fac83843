#include "cli/launch/group_listener.h"

#include "base/channel.h"
#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A service manager signals the processes of a group one after another. */
#define SIGNAL_TIMEOUT (20 * MILLISECOND)

static _Noreturn void answer_questions(int channel) {
    prctl(PR_SET_NAME, "group-witness"); /* so that a signal sent to "sonde" by name misses it */
    const struct timespec timeout = to_timespec(SIGNAL_TIMEOUT);
    for (int signal; TEMP_FAILURE_RETRY(recv(channel, &signal, sizeof signal, 0)) == sizeof signal;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, signal);
        const bool got = TEMP_FAILURE_RETRY(sigtimedwait(&one, NULL, &timeout)) == signal;
        send(channel, &got, sizeof got, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

bool group_listener_start(struct group_listener *listener, struct error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "Cannot start the command");
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    *listener = (struct group_listener){fork(), ends[0]};
    if (listener->pid == 0) {
        close(ends[0]);
        answer_questions(ends[1]);
    }
    const bool started = listener->pid > 0 || fail_errno(error, "Cannot start the command");
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (started)
        channel_set_timeout(ends[0], 1);
    else
        close(ends[0]);
    return started;
}

/* The listener may have been stopped, or already killed and reaped. */
void group_listener_end(const struct group_listener *listener) {
    if (waitpid(listener->pid, NULL, WNOHANG) == 0 && kill(listener->pid, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(listener->pid, NULL, 0));
    close(listener->channel);
}

bool group_signal_was_sent(const struct group_listener *listener, int signal) {
    bool got;
    while (recv(listener->channel, &got, sizeof got, MSG_DONTWAIT) > 0) { /* answers that came too late */
    }
    return send(listener->channel, &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
           TEMP_FAILURE_RETRY(recv(listener->channel, &got, sizeof got, 0)) == sizeof got && got;
}

#include "cli/launch/child.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/disposition.h"
#include "base/proc.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

static _Noreturn void become_command(char *const *command, int gate) {
    char go;
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
        _exit(EXIT_SUCCESS);
    execvp(*command, command);
    const int cause = errno;
    send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* The signals that stop a background job keep their default action, so that the shell sees the whole job
 * stop. */
static int catch_signals(void) {
    static const int kept[] = {SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGPIPE, SIGXFSZ};
    sigset_t caught;
    sigfillset(&caught);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        sigdelset(&caught, kept[i]);
    set_disposition(SIGCHLD, SIG_DFL);
    set_disposition(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool child_fork(struct child *child, const struct group_listener *listener, char *const *command,
                void (*prepare)(const void *context), const void *context, struct error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "Cannot start %s", *command);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    *child = (struct child){.pid = fork(), .gate = ends[0], .listener = listener};
    if (child->pid == 0) {
        close(ends[0]);
        prepare(context);
        become_command(command, ends[1]);
    }
    close(ends[1]);
    if (child->pid > 0 && (child->signals = catch_signals()) >= 0)
        return true;
    fail_errno(error, "Cannot start %s", *command);
    close(ends[0]);
    return false;
}

bool child_release(struct child *child, const char *name, struct error *error) {
    int cause = EPIPE;
    child->released_at = clock_read(CLOCK_REALTIME);
    if (send(child->gate, "", 1, MSG_NOSIGNAL) == 1 &&
        TEMP_FAILURE_RETRY(read(child->gate, &cause, sizeof cause)) != sizeof cause)
        return true;
    errno = cause;
    return fail_errno(error, "Cannot run %s", name);
}

/* A command such as timeout makes its own process group. Under a shell that would still be the terminal's. */
static bool is_for_own_group(const struct child *child, const struct signalfd_siginfo *caught) {
    const int number = (int)caught->ssi_signo;
    const bool is_from_terminal = caught->ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT ||
                                                                    number == SIGTSTP || number == SIGWINCH);
    return (is_from_terminal || number == SIGCONT) && getpgid(child->pid) == child->pid &&
           getsid(child->pid) == getsid(0);
}

/* A signal to the whole process group has reached the child already, if the child is still in the group. A
 * hang-up is sent only to the session leader. */
static bool is_for_child(const struct child *child, const struct signalfd_siginfo *caught) {
    if (caught->ssi_signo == SIGCHLD)
        return false;
    const bool from_descendant = is_our_descendant((pid_t)caught->ssi_pid);
    if (group_signal_was_sent(child->listener, (int)caught->ssi_signo) && getpgid(child->pid) == getpgrp())
        return false;
    return caught->ssi_code == SI_KERNEL ? caught->ssi_signo == SIGHUP && getsid(0) == getpid()
                                         : !from_descendant;
}

static void raise_by_default(int number) {
    sigset_t one, before;
    sigemptyset(&one);
    sigaddset(&one, number);
    set_disposition(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, &before);
    raise(number);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

/* The shell sees only sonde, so we stop when the command is stopped by job control. We do not stop for a
 * SIGSTOP to the command alone, since its sender would not continue us. */
void child_handle_signals(struct child *child) {
    struct signalfd_siginfo caught;
    while (read(child->signals, &caught, sizeof caught) > 0) {
        if (caught.ssi_signo == SIGTSTP || caught.ssi_signo == SIGCONT)
            child->is_asked_to_stop = caught.ssi_signo == SIGTSTP;
        if (child->has_ended)
            continue;
        const bool is_passed_on = is_for_child(child, &caught);
        if (is_for_own_group(child, &caught))
            kill(-child->pid, (int)caught.ssi_signo);
        else if (is_passed_on)
            kill(child->pid, (int)caught.ssi_signo);
    }
    int status;
    for (pid_t changed; (changed = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (changed != child->pid)
            continue;
        if (!WIFSTOPPED(status)) {
            child->status = status;
            child->has_ended = true;
            child->ended_at = clock_read(CLOCK_REALTIME);
        } else if (WSTOPSIG(status) == SIGTSTP || child->is_asked_to_stop) {
            raise_by_default(SIGTSTP);
        }
    }
}

void child_await(struct child *child) {
    close(child->gate);
    for (child_handle_signals(child); !child->has_ended; child_handle_signals(child))
        poll(&(struct pollfd){child->signals, POLLIN, 0}, 1, -1);
    close(child->signals);
}

bool is_our_descendant(pid_t pid) {
    const pid_t own = getpid();
    while (pid > 0 && (pid = proc_parent(pid)) != own) {
    }
    return pid == own;
}

void child_exit_with_status(int status) {
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    fflush(NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* our core dump would replace the command's */
    prctl(PR_SET_DUMPABLE, 0);
    raise_by_default(WTERMSIG(status));
    exit(128 + WTERMSIG(status));
}

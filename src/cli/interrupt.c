#include "cli/interrupt.h"

#include "base/clock.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static int interrupts = -1;

void interrupt_catch(void) {
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    /* Under nohup, a hang-up is meant to be ignored. */
    struct sigaction on_hang_up;
    if (sigaction(SIGHUP, NULL, &on_hang_up) == 0 && on_hang_up.sa_handler != SIG_IGN)
        sigaddset(&caught, SIGHUP);
    interrupts = signalfd(-1, &caught, SFD_CLOEXEC);
    if (interrupts >= 0)
        sigprocmask(SIG_BLOCK, &caught, NULL);
    /* So that a file size limit is an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

enum woken wait_for(int first, int second, uint64_t deadline) {
    struct pollfd waited[] = {{first, POLLIN, 0}, {second, POLLIN, 0}, {interrupts, POLLIN, 0}};
    while (poll(waited, 3, milliseconds_until(deadline)) <= 0)
        if (clock_now() >= deadline)
            return WOKEN_BY_TIME;
    if (waited[0].revents || waited[1].revents)
        return waited[0].revents ? WOKEN_BY_FIRST : WOKEN_BY_SECOND;
    struct signalfd_siginfo consumed;
    (void)!read(interrupts, &consumed, sizeof consumed);
    return WOKEN_BY_INTERRUPT;
}

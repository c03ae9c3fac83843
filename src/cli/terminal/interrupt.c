#include "cli/terminal/interrupt.h"

#include "base/clock.h"
#include "base/disposition.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Wrappers such as timeout and sudo forward a signal that the whole process group has had already, so it
 * arrives twice. */
#define REPEAT_WINDOW SECOND

static int interrupts = -1;
static sigset_t caught;
static uint64_t repeats_until;

void interrupt_catch(void) {
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    /* Under nohup, a hang-up is meant to be ignored. */
    struct sigaction on_hang_up;
    if (sigaction(SIGHUP, NULL, &on_hang_up) == 0 && on_hang_up.sa_handler != SIG_IGN)
        sigaddset(&caught, SIGHUP);
    interrupts = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    if (interrupts >= 0)
        sigprocmask(SIG_BLOCK, &caught, NULL);
    /* Exceeding a file size limit should be an error like a full disk, and not kill us. */
    set_disposition(SIGXFSZ, SIG_IGN);
}

void interrupt_catch_from_now(void) {
    interrupt_catch();
    repeats_until = clock_now() + REPEAT_WINDOW;
}

static void end_unless_repeat(int number) {
    if (clock_now() >= repeats_until)
        _exit(128 + number);
}

void interrupt_release(void) {
    const struct sigaction action = {.sa_handler = end_unless_repeat, .sa_flags = SA_RESTART};
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&caught, number) == 1)
            sigaction(number, &action, NULL);
    sigprocmask(SIG_UNBLOCK, &caught, NULL);
}

bool interrupt_is_waiting(void) {
    return poll(&(struct pollfd){interrupts, POLLIN, 0}, 1, 0) > 0;
}

bool interrupt_was_taken(void) {
    return repeats_until != 0;
}

static bool take_interrupt(void) {
    struct signalfd_siginfo consumed;
    if (read(interrupts, &consumed, sizeof consumed) <= 0 || clock_now() < repeats_until)
        return false;
    repeats_until = clock_now() + REPEAT_WINDOW;
    return true;
}

enum woken wait_for(int first, int second, uint64_t deadline) {
    do {
        struct pollfd waited[] = {{first, POLLIN, 0}, {second, POLLIN, 0}, {interrupts, POLLIN, 0}};
        poll(waited, 3, milliseconds_until(deadline));
        if (waited[0].revents || waited[1].revents)
            return waited[0].revents ? WOKEN_BY_FIRST : WOKEN_BY_SECOND;
        if (waited[2].revents && take_interrupt())
            return WOKEN_BY_INTERRUPT;
    } while (clock_now() < deadline);
    return WOKEN_BY_TIME;
}

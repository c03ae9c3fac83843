/* habits NAME: does something that programs do and a profiler may not expect, between two pieces of work.
 * It exits with 0 only if that went as it does without a profiler. */
#include "targets/burn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

OWN_FRAME void before(void) {
    burn(100);
}

OWN_FRAME void after(void) {
    burn(300);
}

OWN_FRAME void in_child(void) {
    burn(200);
}

static volatile sig_atomic_t caught;
static sigjmp_buf recovery;

static void count_signal(int number) {
    (void)number;
    caught++;
}

static bool blocks(void) {
    sigset_t all;
    sigfillset(&all);
    return sigprocmask(SIG_BLOCK, &all, NULL) == 0;
}

static bool blocks_and_leaves(void) {
    blocks();
    after();
    _exit(0);
}

static bool awaits_any_signal(void) {
    sigset_t all;
    sigfillset(&all);
    blocks();
    burn(50);
    return sigtimedwait(&all, NULL, &(struct timespec){0, 1000000}) < 0;
}

static bool resets(void) {
    bool were_default = true;
    for (int number = 1; number < 32; number++) {
        const sighandler_t old = signal(number, SIG_DFL);
        were_default &= old == SIG_DFL || old == SIG_IGN || old == SIG_ERR;
    }
    return were_default;
}

static bool takes_over(void) {
    for (int number = 1; number < 32; number++)
        sigaction(number, &(struct sigaction){.sa_handler = count_signal}, NULL);
    burn(50);
    raise(SIGPROF);
    raise(SIGTRAP);
    return caught == 2;
}

/* Behind our back, by the C library's own definition. */
static bool takes_over_directly(void) {
    sighandler_t (*const set)(int, sighandler_t) = dlsym(dlopen("libc.so.6", RTLD_NOW), "signal");
    return set(SIGPROF, SIG_IGN) != SIG_ERR && set(SIGTRAP, SIG_IGN) != SIG_ERR;
}

static void recover(int number) {
    siglongjmp(recovery, number);
}

static bool handles_faults(void) {
    signal(SIGSEGV, recover);
    volatile int faults = 0;
    if (sigsetjmp(recovery, true))
        faults++;
    volatile int *volatile nowhere = NULL;
    if (faults < 20000)
        *nowhere = 1; /* NOLINT: the fault is the point */
    return faults == 20000;
}

/* A crash handler that returns, so that the fault is repeated under the default action. */
static bool crashes_twice(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = count_signal, .sa_flags = (int)SA_RESETHAND}, NULL);
    volatile int *volatile nowhere = NULL;
    *nowhere = 1; /* NOLINT: the fault is the point */
    return false;
}

static void *read_clock_often(void *unused) {
    for (;;)
        localtime_r(&(time_t){0}, &(struct tm){0});
    return unused;
}

static bool sets_zone(void) {
    struct tm parts;
    return setenv("TZ", "JST-9", true) == 0 && localtime_r(&(time_t){0}, &parts) && parts.tm_hour == 9;
}

static void *sleep_often(void *unused) {
    for (;;)
        usleep(1);
    return unused;
}

/* Every other one has not yet begun its own code. */
static bool cancels(void) {
    for (int i = 0; i < 600; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, sleep_often, NULL) != 0)
            return false;
        if (i % 2)
            usleep(500);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    return true;
}

static bool limits_its_time(void) {
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    burn(2000);
    return false;
}

static bool unshares_nothing(void) {
    return unshare(0) == 0;
}

/* Whatever numbers the profiler had are now sockets, which must stay silent and open. */
static bool closes_all(void) {
    closefrom(3);
    int ends[8][2];
    for (int i = 0; i < 8; i++)
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends[i]);
    burn(500);
    bool untouched = true;
    for (int i = 0; i < 16; i++)
        untouched &= read(ends[i / 2][i % 2], &(char){0}, 1) < 0 && fcntl(ends[i / 2][i % 2], F_GETFD) == 0;
    return untouched;
}

static bool exited_well(pid_t child) {
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Some children inherit the C library's lock on the zone as held. */
static bool sets_zone_in_children(void) {
    pthread_create(&(pthread_t){0}, NULL, read_clock_often, NULL);
    bool went_well = true;
    for (int i = 0; i < 20 && went_well; i++) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(20);
            _exit(setenv("TZ", "JST-9", true));
        }
        went_well = exited_well(child);
    }
    return went_well;
}

/* The child outlasts the parent's first work, and ends as workers do. */
static bool forks(void) {
    const pid_t child = fork();
    if (child == 0) {
        in_child();
        _exit(0);
    }
    printf("fact child %d\n", child);
    return exited_well(child);
}

static bool fails_to_exec(void) {
    return execl("/dev/null", "null", (char *)NULL) < 0 && execlp("no such program", "x", (char *)NULL) < 0;
}

static bool unshares(void) {
    return unshare(CLONE_NEWUSER) == 0;
}

/* It can have no further thread, and then leaves without the C library's exit. */
static bool unshares_pids(void) {
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0)
        _exit(0);
    return false;
}

static void leave_at_once(int number) {
    _exit(number == SIGALRM ? 0 : 1);
}

static bool exits_in_handler(void) {
    after();
    signal(SIGALRM, leave_at_once);
    ualarm(20000, 0);
    for (void *volatile block = malloc(5000); block; block = malloc(5000))
        free(block);
    return false;
}

static void *outlive_main(void *unused) {
    after();
    return unused;
}

static bool leaves_main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}

int main(int argc, char **argv) {
#define HABIT(name)                                                                                          \
    { #name, name }
    static const struct {
        const char *name;
        bool (*act)(void);
    } habits[] = {HABIT(blocks),
                  HABIT(blocks_and_leaves),
                  HABIT(awaits_any_signal),
                  HABIT(resets),
                  HABIT(takes_over),
                  HABIT(takes_over_directly),
                  HABIT(handles_faults),
                  HABIT(closes_all),
                  HABIT(forks),
                  HABIT(fails_to_exec),
                  HABIT(unshares),
                  HABIT(exits_in_handler),
                  HABIT(leaves_main),
                  HABIT(unshares_pids),
                  HABIT(crashes_twice),
                  HABIT(sets_zone),
                  HABIT(sets_zone_in_children),
                  HABIT(cancels),
                  HABIT(limits_its_time),
                  HABIT(unshares_nothing)};
    if (argc == 2)
        before();
    for (size_t i = 0; argc >= 2 && i < sizeof habits / sizeof *habits; i++) {
        if (strcmp(argv[1], habits[i].name) == 0 && habits[i].act()) {
            after();
            return 0;
        }
    }
    return 1;
}

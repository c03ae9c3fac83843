/* Walks the same interrupted stacks with sonde's unwinder and with libunwind's own, and counts where they
 * agree. With an argument, one of sonde's frames is dropped, to show that a difference is noticed. */
#include "native/shapes.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdio.h>
#include <sys/auxv.h>

extern "C" void own_walk_prepare(void);
extern "C" int own_walk(const ucontext_t *context, uintptr_t *addresses, int capacity);

enum { MAX_DEPTH = 128, ENTRY_BYTES = 64 };
static long compared, differing, only_ours, only_theirs, neither;
static bool spoil;

/* -1 unless it reaches _start. It reports success wherever its guesses end. */
static int their_walk(ucontext_t *context, uintptr_t *addresses) {
    unw_cursor_t cursor;
    unw_init_local2(&cursor, context, UNW_INIT_SIGNAL_FRAME);
    int depth = 0;
    do
        unw_get_reg(&cursor, UNW_REG_IP, &addresses[depth++]);
    while (depth < MAX_DEPTH && unw_step(&cursor) > 0);
    return addresses[depth - 1] - getauxval(AT_ENTRY) < ENTRY_BYTES ? depth : -1;
}

static void on_sample(int, siginfo_t *, void *context) {
    uintptr_t ours[MAX_DEPTH], theirs[MAX_DEPTH];
    ucontext_t copy = *(ucontext_t *)context;
    const int our_depth = own_walk((ucontext_t *)context, ours, MAX_DEPTH) - spoil, their_depth = their_walk(&copy, theirs);
    if (our_depth < 0 || their_depth < 0) {
        ++*(our_depth >= 0 ? &only_ours : their_depth >= 0 ? &only_theirs : &neither);
        return;
    }
    bool same = our_depth == their_depth;
    for (int i = 0; same && i < our_depth; i++)
        same = theirs[i] - ours[i] <= 1;
    compared++;
    differing += !same;
}

int main(int argc, char **) {
    spoil = argc > 1;
    own_walk_prepare();
    struct sigaction action = {};
    action.sa_sigaction = on_sample;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(SIGALRM, &action, NULL);
    timer_t timer;
    const struct itimerspec often = {{0, 200000}, {0, 200000}};
    timer_create(CLOCK_MONOTONIC, NULL, &timer);
    timer_settime(timer, 0, &often, NULL);
    for (const auto &shape : shapes)
        shape.work(spoil ? 10 : 200);
    timer_delete(timer);
    printf("fact compared %ld\nfact differing %ld\nfact only_ours %ld\nfact only_theirs %ld\nfact neither %ld\n", compared, differing, only_ours, only_theirs, neither);
    return 0;
}

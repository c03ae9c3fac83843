#include "sigsafe/gate.h"

#include <time.h>
#include <unistd.h>

enum { PAUSE_NS = 100 * 1000, MAX_PAUSES = 50 * 1000 };

void gate_open(struct gate *gate, void *state) {
    if (gate->process && gate->process != getpid())
        atomic_store(&gate->inside, 0);
    gate->process = getpid();
    atomic_store(&gate->state, state);
}

bool gate_replace(struct gate *gate, void *next) {
    atomic_store(&gate->state, next);
    for (unsigned pauses = 0; atomic_load(&gate->inside) != 0; pauses++) {
        if (pauses == MAX_PAUSES)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
    return true;
}

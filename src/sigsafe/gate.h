/* Publishes state to handlers, and tells its owner when the last of them has let go of it. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Zero-initialised is closed. The gate must outlive every call on it. */
struct gate {
    void *_Atomic state;
    _Atomic unsigned inside;
    int process; /* that last opened it */
};

static inline void gate_leave(struct gate *gate) {
    atomic_fetch_sub(&gate->inside, 1);
}

/* Returns the state, valid until gate_leave, or NULL if the gate is closed. Signal-safe. */
static inline void *gate_enter(struct gate *gate) {
    atomic_fetch_add(&gate->inside, 1);
    void *state = atomic_load(&gate->state);
    if (!state)
        gate_leave(gate);
    return state;
}

/* In a forked child it forgets the parent's threads that were inside. */
void gate_open(struct gate *gate, void *state);

/* Puts `next`, or NULL, in place of the state and waits for the old one's users. False if one is stuck, as
 * under a debugger: the old state must then be leaked, not freed. Not signal-safe. */
bool gate_replace(struct gate *gate, void *next);

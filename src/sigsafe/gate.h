/* Publishes state to handlers, and tells its owner when the last of them has finished with it. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Zero-initialised is closed. The gate must outlive every call on it. */
struct gate {
    void *_Atomic state;
    _Atomic unsigned inside;
    _Atomic bool is_draining; /* its owner has just begun to wait */
    int process;              /* that last opened it */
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

/* Threads that come millions of times a second would never all be outside at once. They call this before they
 * enter, and it waits while the owner does, for some milliseconds at most. */
void gate_await_drain(const struct gate *gate);

static inline void gate_give_way(const struct gate *gate) {
    if (atomic_load_explicit(&gate->is_draining, memory_order_relaxed))
        gate_await_drain(gate);
}

/* In a forked child it forgets the parent's threads that were inside. */
void gate_open(struct gate *gate, void *state);

/* Puts `next`, or NULL, in place of the state and waits for the old one's users. False if one is stuck, as
 * under a debugger: the old state must then be leaked, not freed. Not signal-safe. */
bool gate_replace(struct gate *gate, void *next);

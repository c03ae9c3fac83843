/* Tells the wall clock's idle threads from those whose work is held up, and says where a thread waits. */
#pragma once
#include "analysis/stack_roles.h"

struct waits {
    const struct stack_roles *roles;
    bool is_wall;
    struct activity *activities; /* by thread; NULL if a thread's other samples are not to count */
};

/* With `by_thread`, a thread that sleeps in one place for the whole run is idle too. That must not decide a
 * comparison, since it changes with the run's length. False when memory runs out. Call waits_clear either
 * way. */
bool waits_find(struct waits *waits, const struct stack_roles *roles, uint32_t event, bool by_thread);
void waits_clear(struct waits *waits);

/* If a wall sample has no state, as in other tools' files, infers one from its frames. */
struct sample sample_with_state(const struct waits *waits, struct sample sample);

static inline bool sample_is_blocked(const struct sample *sample) {
    return sample->state > STATE_RUNNING;
}

/* Also if it has been woken, and is on its way out or still lacks a processor. */
static inline bool sample_is_in_wait(const struct waits *waits, const struct sample *sample) {
    return sample_is_blocked(sample) ||
           (waits->is_wall && waits->roles->of_stacks[sample->stack].roles & ROLE_BLOCKS);
}

bool sample_is_idle(const struct waits *waits, const struct sample *sample);

/* The row of the application's frame, or else of the last in Java or outside the kernel. */
uint32_t place_of_wait(const struct stack_roles *roles, uint32_t stack);

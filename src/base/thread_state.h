/* What a thread was doing when the wall clock sampled it. */
#pragma once
#include <string.h>

enum thread_state {
    STATE_NONE,    /* a sample of another event */
    STATE_RUNNING, /* on a processor, or waiting for one */
    STATE_SLEEP,
    STATE_PARK,
    STATE_MONITOR, /* waiting to enter one */
    STATE_WAIT,    /* in Object.wait */
    STATE_IO,
    STATE_OTHER, /* off CPU for another reason, such as a safepoint or a native lock */
    STATE_COUNT
};

static inline const char *state_name(unsigned state) {
    static const char *const names[STATE_COUNT] = {"",        "running", "sleep", "park",
                                                   "monitor", "wait",    "io",    "other"};
    return names[state];
}

/* STATE_NONE if it is none of those. */
static inline unsigned state_named(const char *name) {
    unsigned state = STATE_COUNT - 1;
    while (state && strcmp(name, state_name(state)) != 0)
        state--;
    return state;
}

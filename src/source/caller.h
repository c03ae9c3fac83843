/* Takes the stack of the program's call of a hook, on the program's own thread. Needs the peek guard. */
#pragma once
#include "source/stack_cache.h"

struct hooked_call {
    struct recorder *recorder;
    struct stack_cache *cache; /* may be NULL */
    unsigned event;
    enum marker leaf;
    uintptr_t caller; /* the return address */
    uintptr_t libc;   /* its lowest address */
    uint64_t time;
    sample_handle holder; /* of a lock; there is then no cache */
};

/* Returns a sample that has not been counted yet, or 0 if the call is not wanted. Call it inside the
 * recorder's gate, which keeps the sample's recording from being replaced or freed. */
sample_handle caller_sample(const struct hooked_call *call);

/* Returns the index of the first frame, from `at` on, that is not in the module with that lowest address. */
uint32_t capture_skip_module(const struct capture *capture, uint32_t at, uintptr_t low);

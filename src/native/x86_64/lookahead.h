/* Works out the frame of a function that has no CFI, by following its code to a return and keeping track of
 * the stack pointer. Signal-safe; needs the peek guard. */
#pragma once
#include "native/cfi.h"
#include "native/modules.h"

enum lookahead_end {
    AHEAD_RETURNS,   /* the rule is set */
    AHEAD_HAS_FRAME, /* no return was found, but the code is in a call or about to make one: no leaf */
    AHEAD_UNKNOWN,
};

/* `pc` is the next instruction. `after_call` says that it is a return address. */
enum lookahead_end lookahead_rule(const struct module *module, uintptr_t pc, bool after_call,
                                  struct cfi_rule *rule);

/* Whether the code from a function's start up to pc leaves the stack alone. */
bool lookahead_is_leaf(uintptr_t function, uintptr_t pc);

/* Whether a return, or the padding after a function, stands in that code. */
bool lookahead_returns_between(uintptr_t begin, uintptr_t end);

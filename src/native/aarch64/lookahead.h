/* Simulates the code from a pc to its return, to see what becomes of sp, fp and the link register. Every path
 * through a function removes the same frame, so it does not matter which branches are really taken.
 * Signal-safe; needs the peek guard. */
#pragma once
#include "native/registers.h"

enum { LOOKAHEAD_STORES = 12 };

struct lookahead {
    struct registers registers; /* the pc is that of the last instruction */
    const struct stack_memory *stack;
    uintptr_t low, high; /* the code to stay in */
    /* Results */
    uintptr_t highest_sp;
    uintptr_t target; /* of a last jump or return through a register, or 0 */
    struct {
        uintptr_t address, value;
    } stores[LOOKAHEAD_STORES]; /* of fp and the link register */
    unsigned store_count;
};

enum lookahead_end {
    AHEAD_UNDECIDED,
    AHEAD_RETURNS,
    AHEAD_LEAVES, /* by a jump through a register, or by reaching other code */
};

enum lookahead_end lookahead_run(struct lookahead *ahead, unsigned steps);

/* Returns a stack word as the simulated code leaves it, or 0. */
uintptr_t lookahead_word(const struct lookahead *ahead, uintptr_t address);

static inline uintptr_t lookahead_return_address(const struct lookahead *ahead, enum lookahead_end end) {
    const uintptr_t link = end == AHEAD_LEAVES ? ahead->registers.value[DWARF_LINK] : 0;
    return without_signature(end == AHEAD_RETURNS ? ahead->target : link);
}

/* Runs a function's call frame instructions up to a pc, which gives the rule for reaching its caller.
 * Signal-safe; needs the peek guard. */
#pragma once
#include "native/dwarf_cursor.h"
#include "native/modules.h"
#include "native/registers.h"

enum saved_how {
    SAVED_SAME,
    SAVED_UNDEFINED,
    SAVED_AT_CFA,      /* in memory at the CFA plus offset */
    SAVED_AT_REGISTER, /* in memory at `base` plus offset */
    SAVED_IN_REGISTER,
    SAVED_UNSUPPORTED,
};

struct saved_register {
    uint8_t how;
    uint8_t base;
    saved_offset offset;
};

/* How a rule for code without CFI was guessed. Such a rule counts only if it leads to a return address. */
enum rule_guess { GUESS_NONE, GUESS_BY_CODE, GUESS_BY_FRAME_POINTER, GUESS_BY_FRAME_POINTER_UNLESS_LEAF };

/* The CFA is the caller's stack pointer: a register plus an offset, or an expression's result. */
struct cfi_rule {
    uintptr_t cfa_expression;
    int32_t cfa_offset; /* or the expression's size */
    uint8_t cfa_register;
    bool signal_frame;
    bool found;
    uint8_t guess;                                    /* if it is not found */
    struct saved_register saved[PRESERVED_REGISTERS]; /* the return address first, then fp */
};
_Static_assert(sizeof(struct cfi_rule) <= 20 + 2 * sizeof(saved_offset) * PRESERVED_REGISTERS,
               "one is cached for every native pc sampled");

/* Leaves `found` false if there is no usable information. */
void cfi_rule_at(const struct module *module, uintptr_t pc, struct cfi_rule *rule);

/* Evaluates the DWARF expressions that describe PLT entries, signal frames and realigned stacks. 0 for an
 * expression that is malformed or uses another operation. Signal-safe. */
uintptr_t dwarf_evaluate(struct dwarf_cursor code, const struct registers *registers,
                         const struct stack_memory *stack);

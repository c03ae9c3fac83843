/* The steps to a caller for which CFI is not enough. Each CPU has its own. Signal-safe; needs the peek guard.
 */
#pragma once
#include "native/cfi.h"
#include "native/unwind.h"

enum step {
    STEP_CALLER,
    STEP_PAST_CALLER, /* the caller is unknown, but its own caller is not */
    STEP_ROOT,
    STEP_BROKEN,
};

/* What is known of a frame besides its registers. */
struct step_site {
    const struct stack_memory *stack;
    struct foreign_code *foreign; /* NULL in this process */
    const struct module *module;
    uintptr_t pc; /* in that module; one less than a return address */
    const struct cfi_rule *rule;
    const struct unwinder *unwinder;
    char *workspace; /* for modules_find */
};

/* Works out the rule's base register when that is unknown, as in a thread that is blocked in the kernel.
 * Returns 0 if it cannot. */
uintptr_t step_find_base(const struct step_site *site, const struct registers *registers);

/* For code without CFI. Leaves the rule alone if the code shows nothing, or if this CPU's steps read it anew.
 */
void step_guess_rule(const struct module *module, uintptr_t pc, bool interrupted, struct cfi_rule *rule);

/* For an interrupted frame, whose rule or frame pointer may not hold yet or any longer. Returns false if the
 * rule or the frame pointer should be used as usual. */
bool step_from_top(const struct step_site *site, struct registers *registers);

enum step step_by_frame_pointer(const struct step_site *site, struct registers *registers);

/* Also for a rule that names a register which is unknown. */
enum step step_without_cfi(const struct step_site *site, struct registers *registers);

/* False unless a signal handler returns here, to code that no CFI describes well. Needs no module or rule. */
bool step_out_of_handler(const struct step_site *site, struct registers *registers);

/* Whether the address is in a module, or in generated code. */
static inline bool step_may_be_code(const struct step_site *site, uintptr_t address) {
    const struct unwinder *unwinder = site->unwinder;
    return (address >= unwinder->generated_low && address < unwinder->generated_high) ||
           modules_find(unwinder->modules, code_in_reach(site->foreign, address), site->workspace) != NULL;
}

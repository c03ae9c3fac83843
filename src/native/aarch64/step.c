#include "native/step.h"

#include "native/aarch64/lookahead.h"

#include <signal.h>

enum { MAX_STEPS = 512, EPILOGUE_STEPS = 24, RECORD_BYTES = 16, MAX_FRAME_BYTES = 1 << 20 };

/* A frame record is the caller's fp and the return address. gcc puts it at the bottom of the frame and clang
 * at the top, so only CFI tells how far above it the frame ends. 0 if it does not. */
static uintptr_t end_of_frame(const struct cfi_rule *rule, uintptr_t record) {
    const struct saved_register fp = rule->saved[1];
    return rule->found && fp.how == SAVED_AT_CFA && fp.offset < 0 ? record - (uintptr_t)fp.offset : 0;
}

uintptr_t step_find_base(const struct step_site *site, const struct registers *registers) {
    const uintptr_t fp = registers->value[DWARF_FP], end = end_of_frame(site->rule, fp);
    return site->rule->cfa_register == DWARF_SP && fp && end ? end - (uintptr_t)site->rule->cfa_offset : 0;
}

static bool is_return_address(const struct step_site *site, uintptr_t address) {
    return address && follows_call(code_in_reach(site->foreign, address));
}

/* br x16 or br x17, by which a PLT entry or a tail call leaves. */
static bool is_exit_jump(uint32_t instruction) {
    return (instruction | 0x20) == 0xd61f0220;
}

static bool step_by_lookahead(const struct step_site *site, struct registers *registers, unsigned steps) {
    enum { PLT_JUMP_DISTANCE = 16 };
    const uint32_t push_for_binder = 0xa9bf7bf0; /* stp x16, x30, [sp, -16]! */
    struct lookahead ahead = {
        .registers = *registers, .stack = site->stack, .low = site->module->low, .high = site->module->high};
    uintptr_t *value = ahead.registers.value;
    value[DWARF_PC] = site->pc + !registers->interrupted;
    const enum lookahead_end end = lookahead_run(&ahead, steps);
    if (end == AHEAD_LEAVES && !is_exit_jump(peek32(value[DWARF_PC])))
        return false;
    if (end == AHEAD_LEAVES && peek32(value[DWARF_PC] - PLT_JUMP_DISTANCE) == push_for_binder)
        value[DWARF_SP] += RECORD_BYTES;
    const uintptr_t return_address = lookahead_return_address(&ahead, end);
    if (!is_return_address(site, return_address) ||
        value[DWARF_SP] < registers->value[DWARF_SP] + !registers->interrupted)
        return false;
    registers_return_to(registers, return_address, value[DWARF_SP], value[DWARF_FP]);
    return true;
}

void step_guess_rule(const struct module *module, uintptr_t pc, bool interrupted, struct cfi_rule *rule) {
    (void)module, (void)pc, (void)interrupted, (void)rule;
}

/* clang 14 describes a prologue only at its end, and an epilogue not at all. */
bool step_from_top(const struct step_site *site, struct registers *registers) {
    const struct cfi_rule *rule = site->rule;
    const bool is_built = rule->found && rule->saved[0].how != SAVED_IN_REGISTER;
    return !rule->signal_frame && step_by_lookahead(site, registers, is_built ? EPILOGUE_STEPS : MAX_STEPS);
}

static bool is_record(const struct step_site *site, uintptr_t record) {
    return stack_word(site->stack, record, 0) - record - 1 < MAX_FRAME_BYTES &&
           is_return_address(site, stack_return(site->stack, record, 1));
}

/* The kernel shows only the pc and sp of a blocked thread, so a leaf function's caller is lost. If gcc
 * compiled that caller, as it does the C library, the caller's frame record is at sp. */
static enum step step_past_lost_caller(const struct step_site *site, struct registers *registers) {
    const uintptr_t sp = registers->value[DWARF_SP] +
                         (site->rule->found ? (uintptr_t)site->rule->cfa_offset : 0),
                    fp = stack_word(site->stack, sp, 0);
    if (!registers->interrupted || registers->value[DWARF_LINK] || !is_record(site, sp) ||
        !is_record(site, fp))
        return STEP_BROKEN;
    registers_from_frame(registers, stack_return(site->stack, sp, 1), 0, fp);
    return STEP_PAST_CALLER;
}

enum step step_without_cfi(const struct step_site *site, struct registers *registers) {
    return !registers->interrupted && step_by_lookahead(site, registers, MAX_STEPS)
               ? STEP_CALLER
               : step_past_lost_caller(site, registers);
}

/* A leaf makes no record, and any top frame may not have pointed fp at its own yet, so there the rule counts.
 */
enum step step_by_frame_pointer(const struct step_site *site, struct registers *registers) {
    const struct cfi_rule *rule = site->rule;
    uintptr_t fp = registers->value[DWARF_FP];
    if (registers->interrupted && !rule->cfa_expression && end_of_frame(rule, 0))
        fp = registers->value[rule->cfa_register] + (uintptr_t)rule->cfa_offset - end_of_frame(rule, 0);
    if (fp < registers->value[DWARF_SP] || !stack_holds(site->stack, fp))
        return step_past_lost_caller(site, registers);
    const struct saved_register link = rule->saved[0];
    if (registers->interrupted && rule->found && link.how == SAVED_IN_REGISTER) {
        registers_return_to(registers, without_signature(registers->value[link.base]),
                            registers->value[rule->cfa_register] + (uintptr_t)rule->cfa_offset, fp);
        return STEP_CALLER;
    }
    const uintptr_t caller_fp = stack_word(site->stack, fp, 0), end = end_of_frame(rule, fp);
    if (!end && caller_fp && caller_fp <= fp) /* with no sp, nothing else would end a cycle */
        return STEP_BROKEN;
    registers_from_frame(registers, stack_return(site->stack, fp, 1), end, caller_fp);
    return STEP_CALLER;
}

/* The kernel leaves a siginfo_t and a ucontext_t at sp, and points fp at a copy of the interrupted fp. */
bool step_out_of_handler(const struct step_site *site, struct registers *registers) {
    const uint64_t trampoline = 0xd4000001d2801168; /* mov x8, SYS_rt_sigreturn; svc 0 */
    const uintptr_t pc = site->pc + !registers->interrupted, fp = registers->value[DWARF_FP],
                    saved = registers->value[DWARF_SP] + sizeof(siginfo_t) +
                            offsetof(ucontext_t, uc_mcontext.regs);
    if (peek64(pc) != trampoline && !(registers->interrupted && peek64(pc - INSTRUCTION_BYTES) == trampoline))
        return false;
    if (fp && stack_word(site->stack, fp, 0) != stack_word(site->stack, saved, DWARF_FP))
        return false;
    for (unsigned i = 0; i < DWARF_REGISTERS; i++)
        registers->value[i] = stack_word(site->stack, saved, i);
    registers->interrupted = true;
    return true;
}

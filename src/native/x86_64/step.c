#include "native/step.h"

#include "native/debug_frame.h"
#include "native/x86_64/lookahead.h"

#include <elf.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_PROLOGUE_BYTES = 192,
    MAX_FUNCTION_BYTES = 64 << 10,
    SET_FP = 0xe58948,
    LOWER_SP_BY_BYTE = 0xec8348,
    LOWER_SP_BY_WORD = 0xec8148,
    OPCODE_BYTES = 3
};

static uint32_t opcode_at(uintptr_t code) {
    return peek32(code) & 0xffffff;
}

/* The registers that the function saves lie just below its frame pointer. */
static uintptr_t bytes_pushed(const struct cfi_rule *rule) {
    int lowest = -rule->cfa_offset;
    for (unsigned i = 0; i < PRESERVED_REGISTERS; i++)
        if (rule->saved[i].how == SAVED_AT_CFA && rule->saved[i].offset < lowest)
            lowest = rule->saved[i].offset;
    return (uintptr_t)(-lowest - rule->cfa_offset);
}

/* gcc 15 may lower sp first, and store them in that room where it needs them. */
static bool pushes_registers(uintptr_t code, uintptr_t end) {
    enum { PUSH_RBX = 0x53, PUSH_R12_TO_R15 = 0x5441 };
    for (; code < end && opcode_at(code) != LOWER_SP_BY_BYTE && opcode_at(code) != LOWER_SP_BY_WORD; code++)
        if (peek8(code) == PUSH_RBX || (peek16(code) & 0xfcff) == PUSH_R12_TO_R15)
            return true;
    return false;
}

/* Saved registers point to stacks and heaps, whose bytes may well look like a call. */
static bool is_frame_pointer(const struct step_site *site, uintptr_t fp) {
    enum { ALIGNMENT = 16 };
    const uintptr_t return_address = stack_word(site->stack, fp, 1);
    return fp % ALIGNMENT == 0 && return_address &&
           follows_call(code_in_reach(site->foreign, return_address)) &&
           step_may_be_code(site, return_address);
}

/* A call with more than six arguments, such as syscall for a futex, has pushed the rest below the frame. */
static uintptr_t above_arguments(const struct step_site *site, uintptr_t fp) {
    enum { MAX_ARGUMENT_WORDS = 6 };
    for (unsigned i = 0; i < MAX_ARGUMENT_WORDS; i++) {
        fp += sizeof fp;
        const uintptr_t callers = stack_word(site->stack, fp, 0);
        if (callers > fp && stack_holds(site->stack, callers) && is_frame_pointer(site, fp))
            return fp;
    }
    return 0;
}

/* The prologue says where the frame pointer is, and a return address must lie there. A large frame is made in
 * several steps. */
uintptr_t step_find_base(const struct step_site *site, const struct registers *registers) {
    const uintptr_t pc = site->pc;
    struct fde fde;
    if (site->rule->cfa_register != DWARF_FP || !module_find_fde(site->module, pc, &fde))
        return 0;
    const uintptr_t end = pc < fde.function + MAX_PROLOGUE_BYTES ? pc : fde.function + MAX_PROLOGUE_BYTES;
    uintptr_t code = fde.function;
    while (code < end && opcode_at(code) != SET_FP)
        code++;
    if (code == end)
        return 0;
    const uintptr_t without_locals =
        registers->value[DWARF_SP] +
        (pushes_registers(code + OPCODE_BYTES, end) ? bytes_pushed(site->rule) : 0);
    uintptr_t fp = without_locals;
    for (; code < end; code++) {
        const uint32_t opcode = opcode_at(code);
        if (opcode != LOWER_SP_BY_BYTE && opcode != LOWER_SP_BY_WORD)
            continue;
        fp += opcode == LOWER_SP_BY_BYTE ? peek8(code + OPCODE_BYTES) : peek32(code + OPCODE_BYTES);
        if (is_frame_pointer(site, fp))
            return fp;
    }
    return fp == without_locals && is_frame_pointer(site, fp) ? fp : above_arguments(site, fp);
}

enum step step_by_frame_pointer(const struct step_site *site, struct registers *registers) {
    const uintptr_t fp = registers->value[DWARF_FP];
    if (fp < registers->value[DWARF_SP] || !stack_holds(site->stack, fp))
        return STEP_BROKEN;
    registers_from_frame(registers, stack_word(site->stack, fp, 1), fp + 2 * sizeof fp,
                         stack_word(site->stack, fp, 0));
    return STEP_CALLER;
}

/* musl has no CFI. The frame that begins a thread, or calls main, hands the result straight on to end it. */
static bool begins_musl_thread(const struct step_site *site) {
#ifdef __GLIBC__
    (void)site;
    return false;
#else
    enum { PASS_INT = 0xe8c789, PASS_POINTER = 0xc78948, CALL = 0xe8, CALL_BYTES = 5 };
    const uintptr_t after = site->pc + 1;
    const uintptr_t call = opcode_at(after) == PASS_INT       ? after + 2
                           : opcode_at(after) == PASS_POINTER ? after + 3
                                                              : 0;
    const uintptr_t callee =
        call && peek8(call) == CALL ? call + CALL_BYTES + (uintptr_t)(int32_t)peek32(call + 1) : 0;
    return module_holds(site->module, callee) &&
           (callee == (uintptr_t)exit || callee == (uintptr_t)pthread_exit);
#endif
}

/* The entry point of glibc's loader has no CFI either. It relocates, and keeps the program's entry in r12;
 * then it runs the libraries' constructors, restores the first stack pointer and jumps there. */
static bool begins_process(const struct step_site *site) {
    enum {
        PASS_SP = 0xe78948,
        KEEP_ENTRY = 0xc48949,
        RESTORE_SP = 0xec894c,
        JUMP_TO_ENTRY = 0xe4ff41,
        CALL_BYTES = 5,
        LEA_BYTES = 7
    };
    const uintptr_t after = site->pc + 1;
    return (opcode_at(after) == KEEP_ENTRY && opcode_at(after - CALL_BYTES - OPCODE_BYTES) == PASS_SP) ||
           (opcode_at(after + LEA_BYTES) == RESTORE_SP &&
            opcode_at(after + LEA_BYTES + OPCODE_BYTES) == JUMP_TO_ENTRY);
}

/* An old _start has no CFI either. It has a hlt after its call of the C library. */
static bool begins_program(const struct step_site *site) {
    enum { HALT = 0xf4, ENTRY_BYTES = 64 };
    const uintptr_t entry = site->module->bias + peek64(site->module->low + offsetof(Elf64_Ehdr, e_entry));
    return peek8(site->pc + 1) == HALT && site->pc - entry < ENTRY_BYTES;
}

/* The nearest prologue within `reach` before pc that sets up a frame pointer, if that code has no CFI either;
 * or 0. Go before 1.21 does it with "lea rbp, [rsp + N]", just after it has saved the caller's there. */
static uintptr_t find_prologue(const struct module *module, uintptr_t pc, uintptr_t reach) {
    enum { PUSH_FP = 0x55 };
    struct fde fde;
    for (uintptr_t code = pc; code > module->low && pc - code < reach; code--) {
        const uint32_t word = peek32(code);
        /* Real code never has that many zeros in a row. A gap in the module reads as zeros, at the cost of a
         * fault for each load. */
        if (!word && !peek64(code - 8) && !peek64(code - 16))
            break;
        if ((word >> 8 == SET_FP && (uint8_t)word == PUSH_FP) ||
            (word == 0x246c8d48 && peek32(code - 5) == 0x246c8948) ||
            (word == 0x24ac8d48 && peek32(code - 8) == 0x24ac8948))
            return module_find_fde(module, code, &fde) ? 0 : code;
    }
    return 0;
}

/* Code that has saved the frame pointer and leaves without it has changed stacks, as Go's scheduler does. */
static bool abandons_frame(const struct module *module, uintptr_t return_address,
                           const struct cfi_rule *rule) {
    const uintptr_t prologue =
        rule->saved[1].how == SAVED_SAME ? find_prologue(module, return_address - 1, MAX_PROLOGUE_BYTES) : 0;
    return prologue && !lookahead_returns_between(prologue, return_address);
}

/* Go preempts a goroutine by faking a call from wherever it was, so a return address may follow no call. */
void step_guess_rule(const struct module *module, uintptr_t pc, bool interrupted, struct cfi_rule *rule) {
    const struct step_site site = {.module = module, .pc = pc};
    if (!interrupted && (begins_musl_thread(&site) || begins_process(&site) || begins_program(&site))) {
        rule->saved[0].how = SAVED_UNDEFINED;
        return;
    }
    const bool after_call = !interrupted && follows_call(pc + 1);
    const enum lookahead_end end = lookahead_rule(module, pc + !interrupted, after_call, rule);
    if (end == AHEAD_RETURNS)
        rule->guess = after_call && abandons_frame(module, pc + 1, rule) ? GUESS_NONE : GUESS_BY_CODE;
    else if (find_prologue(module, pc, MAX_FUNCTION_BYTES))
        rule->guess = end == AHEAD_HAS_FRAME ? GUESS_BY_FRAME_POINTER : GUESS_BY_FRAME_POINTER_UNLESS_LEAF;
}

/* For code that never returns. The word at sp may be left from an earlier call, so that call must lead here.
 */
enum step step_without_cfi(const struct step_site *site, struct registers *registers) {
    const uintptr_t sp = registers->value[DWARF_SP], return_address = stack_word(site->stack, sp, 0);
    const uintptr_t callee =
        return_address ? direct_call_target(code_in_reach(site->foreign, return_address)) : 0;
    if (!registers->interrupted || !callee || !lookahead_is_leaf(callee, site->pc))
        return STEP_BROKEN;
    registers_return_to(registers, return_address, sp + sizeof sp, registers->value[DWARF_FP]);
    return STEP_CALLER;
}

/* The C library's trampoline has CFI. */
bool step_out_of_handler(const struct step_site *site, struct registers *registers) {
    (void)site, (void)registers;
    return false;
}

/* On x86-64, compilers' CFI is right at every instruction. */
bool step_from_top(const struct step_site *site, struct registers *registers) {
    (void)site, (void)registers;
    return false;
}

#include "native/step.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_PROLOGUE_BYTES = 192,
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

static bool is_frame_pointer(const struct step_site *site, uintptr_t fp) {
    const uintptr_t return_address = stack_word(site->stack, fp, 1);
    return return_address && follows_call(code_in_reach(site->foreign, return_address));
}

/* The prologue says where the frame pointer is, and a return address must lie there. A large frame is made in
 * several steps. */
uintptr_t step_find_base(const struct step_site *site, const struct registers *registers) {
    const uintptr_t pc = site->pc;
    struct fde fde;
    if (site->rule->cfa_register != DWARF_FP || !eh_frame_find(site->module->eh_frame_hdr, pc, &fde))
        return 0;
    const uintptr_t end = pc < fde.function + MAX_PROLOGUE_BYTES ? pc : fde.function + MAX_PROLOGUE_BYTES,
                    without_locals = registers->value[DWARF_SP] + bytes_pushed(site->rule);
    uintptr_t code = fde.function, fp = without_locals;
    while (code < end && opcode_at(code) != SET_FP)
        code++;
    if (code == end)
        return 0;
    for (; code < end; code++) {
        const uint32_t opcode = opcode_at(code);
        if (opcode != LOWER_SP_BY_BYTE && opcode != LOWER_SP_BY_WORD)
            continue;
        fp += opcode == LOWER_SP_BY_BYTE ? peek8(code + OPCODE_BYTES) : peek32(code + OPCODE_BYTES);
        if (is_frame_pointer(site, fp))
            return fp;
    }
    return fp == without_locals && is_frame_pointer(site, fp) ? fp : 0;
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

/* Nor has the entry of glibc's loader. It relocates, and keeps the program's entry in r12; then it runs the
 * libraries' constructors, restores the first stack pointer and jumps there. */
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

/* Assembly routines often lack CFI, and most are leaves that never touch the stack. */
enum step step_without_cfi(const struct step_site *site, struct registers *registers) {
    const uintptr_t sp = registers->value[DWARF_SP], return_address = stack_word(site->stack, sp, 0);
    if (!registers->interrupted && (begins_musl_thread(site) || begins_process(site)))
        return STEP_ROOT;
    if (!registers->interrupted || !return_address ||
        !follows_call(code_in_reach(site->foreign, return_address)))
        return STEP_BROKEN;
    registers_return_to(registers, return_address, sp + sizeof sp, registers->value[DWARF_FP]);
    return STEP_CALLER;
}

/* The C library's trampoline has CFI. */
bool step_out_of_handler(const struct step_site *site, struct registers *registers) {
    (void)site, (void)registers;
    return false;
}

/* Compilers describe every instruction here. */
bool step_from_top(const struct step_site *site, struct registers *registers) {
    (void)site, (void)registers;
    return false;
}

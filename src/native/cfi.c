#include "native/cfi.h"

#include "native/debug_frame.h"

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These three hold their operand in the low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    OP_BREG0 = 0x70,
    MAX_REMEMBERED = 4,
    MAX_PADDING = 16,
};

struct machine {
    const struct fde *fde;
    uintptr_t location;
    struct cfi_rule *rule;
    struct cfi_rule initial, remembered[MAX_REMEMBERED];
    unsigned remembered_count;
};

static int column_of(const struct machine *machine, uint64_t dwarf_register) {
    if (dwarf_register == machine->fde->return_column)
        return 0;
    for (int column = 1; column < PRESERVED_REGISTERS; column++)
        if (preserved_registers[column] == dwarf_register)
            return column;
    return -1;
}

static void save(struct machine *machine, uint64_t dwarf_register, enum saved_how how, uint64_t base,
                 uint64_t offset) {
    const int column = column_of(machine, dwarf_register);
    if (column == 0 && how == SAVED_SAME) {
        how = RETURN_BY_DEFAULT_IN_REGISTER ? SAVED_IN_REGISTER : SAVED_UNSUPPORTED;
        base = dwarf_register;
    }
    if (base >= DWARF_REGISTERS || (int64_t)offset != (saved_offset)offset)
        how = SAVED_UNSUPPORTED;
    if (column >= 0)
        machine->rule->saved[column] =
            (struct saved_register){(uint8_t)how, (uint8_t)base, (saved_offset)offset};
}

static void restore(struct machine *machine, uint64_t dwarf_register) {
    const int column = column_of(machine, dwarf_register);
    if (column >= 0)
        machine->rule->saved[column] = machine->initial.saved[column];
}

/* Compilers and the signal trampoline use only expressions of the form "register plus offset". */
static void save_by_expression(struct machine *machine, uint64_t dwarf_register,
                               struct dwarf_cursor expression) {
    const uint8_t base = (uint8_t)(next_byte(&expression) - OP_BREG0);
    const uint64_t offset = next_sleb(&expression);
    save(machine, dwarf_register, expression.at == expression.end ? SAVED_AT_REGISTER : SAVED_UNSUPPORTED,
         base, offset);
}

static bool run_register_instruction(struct machine *machine, uint8_t code, struct dwarf_cursor *program) {
    const uint64_t target = next_uleb(program);
    switch (code) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        save(machine, target, SAVED_AT_CFA, 0,
             next_leb(program, code == CFA_OFFSET_EXTENDED_SF) * machine->fde->data_unit);
        return true;
    case CFA_RESTORE_EXTENDED:
        restore(machine, target);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        save(machine, target, code == CFA_UNDEFINED ? SAVED_UNDEFINED : SAVED_SAME, 0, 0);
        return true;
    case CFA_REGISTER:
        save(machine, target, SAVED_IN_REGISTER, next_uleb(program), 0);
        return true;
    case CFA_EXPRESSION:
        save_by_expression(machine, target, next_block(program));
        return true;
    case CFA_VAL_EXPRESSION:
        next_block(program);
        save(machine, target, SAVED_UNSUPPORTED, 0, 0);
        return true;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        next_uleb(program);
        save(machine, target, SAVED_UNSUPPORTED, 0, 0);
        return true;
    default:
        return false;
    }
}

static bool set_cfa_register(struct cfi_rule *rule, uint64_t dwarf_register) {
    rule->cfa_expression = 0;
    rule->cfa_register = (uint8_t)dwarf_register;
    return dwarf_register < DWARF_REGISTERS;
}

static bool run_instruction(struct machine *machine, struct dwarf_cursor *program) {
    const struct fde *fde = machine->fde;
    struct cfi_rule *rule = machine->rule;
    const uint8_t code = next_byte(program), operand = code & 0x3f;
    switch (code < CFA_ADVANCE_LOC ? code : code - operand) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE: /* every return address is stripped, signed or not */
    case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
        return true;
    case CFA_ADVANCE_LOC:
        machine->location += operand * fde->code_unit;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location += next_fixed(program, 1U << (code - CFA_ADVANCE_LOC1)) * fde->code_unit;
        return true;
    case CFA_OFFSET:
        save(machine, operand, SAVED_AT_CFA, 0, next_uleb(program) * fde->data_unit);
        return true;
    case CFA_RESTORE:
        restore(machine, operand);
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = *rule;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        *rule = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF: {
        const uint64_t base = next_uleb(program);
        rule->cfa_offset =
            (int32_t)(code == CFA_DEF_CFA ? next_uleb(program) : next_sleb(program) * fde->data_unit);
        return set_cfa_register(rule, base);
    }
    case CFA_DEF_CFA_REGISTER:
        return !rule->cfa_expression && set_cfa_register(rule, next_uleb(program));
    case CFA_DEF_CFA_OFFSET:
        rule->cfa_offset = (int32_t)next_uleb(program);
        return !rule->cfa_expression;
    case CFA_DEF_CFA_OFFSET_SF:
        rule->cfa_offset = (int32_t)(next_sleb(program) * fde->data_unit);
        return !rule->cfa_expression;
    case CFA_DEF_CFA_EXPRESSION: {
        const struct dwarf_cursor expression = next_block(program);
        rule->cfa_expression = expression.at;
        rule->cfa_offset = (int32_t)(expression.end - expression.at);
        return expression.at != 0;
    }
    case CFA_GNU_ARGS_SIZE:
        next_uleb(program);
        return true;
    default:
        return run_register_instruction(machine, code, program);
    }
}

/* A corrupt length can reach into memory that is not mapped, where each byte is a fault and reads as a no-op.
 */
static bool run(struct machine *machine, struct dwarf_cursor program, uintptr_t pc) {
    for (unsigned padding = 0;
         program.at < program.end && machine->location <= pc && padding < MAX_PADDING;) {
        padding = peek8(program.at) == CFA_NOP ? padding + 1 : 0;
        if (!run_instruction(machine, &program))
            return false;
    }
    return program.at <= program.end;
}

/* glibc's lazy binder for AArch64 leaves out of its frame the two words that the PLT has pushed. */
static void include_plt_words(struct cfi_rule *rule) {
    enum { PUSHED_BYTES = 16 };
    if (rule->saved[0].how != SAVED_AT_CFA || rule->saved[0].offset != PUSHED_BYTES / 2 ||
        rule->cfa_expression)
        return;
    rule->cfa_offset = (int32_t)((uint32_t)rule->cfa_offset + PUSHED_BYTES);
    rule->saved[0].offset -= PUSHED_BYTES;
}

void cfi_rule_at(const struct module *module, uintptr_t pc, struct cfi_rule *rule) {
    *rule = (struct cfi_rule){.saved = {{.how = SAVED_UNSUPPORTED}}};
    struct fde fde;
    if (!module_find_fde(module, pc, &fde))
        return;
    struct machine machine = {.fde = &fde, .location = fde.function, .rule = rule};
    save(&machine, fde.return_column, SAVED_SAME, 0, 0);
    if (!run(&machine, fde.common_program, pc))
        return;
    machine.initial = *rule;
    rule->found = run(&machine, fde.own_program, pc);
    rule->signal_frame = fde.signal_frame;
    if (RETURN_BY_DEFAULT_IN_REGISTER && rule->cfa_register == DWARF_SP && !rule->signal_frame)
        include_plt_words(rule);
}

enum {
    OP_DEREF = 0x06,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    MAX_OPERANDS = 8,
};

static bool combine(uint8_t operation, uintptr_t *left, uintptr_t right) {
    switch (operation) {
    case OP_AND:
        *left &= right;
        return true;
    case OP_MINUS:
        *left -= right;
        return true;
    case OP_MUL:
        *left *= right;
        return true;
    case OP_PLUS:
        *left += right;
        return true;
    case OP_SHL:
        *left <<= right % 64;
        return true;
    case OP_GE:
        *left = (intptr_t)*left >= (intptr_t)right;
        return true;
    default:
        return false;
    }
}

uintptr_t dwarf_evaluate(struct dwarf_cursor code, const struct registers *registers,
                         const struct stack_memory *stack) {
    uintptr_t operands[MAX_OPERANDS];
    unsigned count = 0;
    while (code.at < code.end && count < MAX_OPERANDS) {
        const uint8_t operation = next_byte(&code);
        if (operation >= OP_LIT0 && operation <= OP_LIT31)
            operands[count++] = operation - OP_LIT0;
        else if (operation >= OP_BREG0 && operation < OP_BREG0 + DWARF_REGISTERS)
            operands[count++] = registers->value[operation - OP_BREG0] + next_sleb(&code);
        else if (operation == OP_DEREF && count >= 1)
            operands[count - 1] = stack_word(stack, operands[count - 1], 0);
        else if (operation == OP_PLUS_UCONST && count >= 1)
            operands[count - 1] += next_uleb(&code);
        else if (count >= 2 && combine(operation, &operands[count - 2], operands[count - 1]))
            count--;
        else
            return 0;
    }
    return code.at == code.end && count > 0 ? operands[count - 1] : 0;
}

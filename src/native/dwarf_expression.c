#include "native/dwarf_expression.h"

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
    OP_BREG0 = 0x70,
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

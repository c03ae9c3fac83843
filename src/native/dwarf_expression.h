/* Evaluates the DWARF expressions that describe PLT entries, signal frames and realigned stacks. */
#pragma once
#include "native/dwarf_cursor.h"
#include "native/registers.h"

/* 0 for an expression that is malformed or uses another operation. Signal-safe. */
uintptr_t dwarf_evaluate(struct dwarf_cursor code, const struct registers *registers,
                         const struct stack_memory *stack);

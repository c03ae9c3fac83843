/* Finds the definition to which the loader binds calls of a function. */
#pragma once
#include <stdint.h>

struct definition {
    uintptr_t address; /* 0 if there is none */
    uintptr_t module;  /* the lowest address of the module that has it */
    uintptr_t stub; /* the PLT entry that a fixed-address executable uses as the function's address, or 0 */
};

/* Needs the peek guard. The caller serialises. */
struct definition definition_of(const char *name);

/* Finds the definition to which the loader binds calls of a function. */
#pragma once
#include <stdint.h>

struct definition {
    uintptr_t address; /* 0 if there is none */
    uintptr_t module;  /* the lowest address of the module that has it */
    uintptr_t stub; /* or 0. An executable at a fixed address may stand in for it, and passes calls on by an
                       import */
};

/* Needs the peek guard. */
struct definition definition_of(const char *name);

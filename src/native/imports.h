/* Redirects the calls that loaded modules make to a function of another. Needs the peek guard. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* In every module but this one, imports of `name` that lead to `from` are made to lead to `to`. So are
 * those not yet bound. Safe while other threads load and unload libraries. */
void imports_redirect(const char *name, uintptr_t from, uintptr_t to);

/* The same in the one module that holds `address`. False if none of its imports leads to `to` afterwards. */
bool imports_redirect_within(uintptr_t address, const char *name, uintptr_t from, uintptr_t to);

/* Grows whenever a module is loaded. */
uint64_t imports_generation(void);

/* Turns the store's runs of frames into a profile's tree of stacks. Runs that are settled together share the
 * rows of their equal callers, and are laid out depth first, so that writers read them in order. */
#pragma once
#include "resolve/raw_names.h"

struct stack_rows;

/* The caller owns the result, if not NULL. It borrows `names`. Failures set the profile's out_of_memory. */
struct stack_rows *stack_rows_new(struct raw_names *names);
void stack_rows_free(struct stack_rows *rows_or_null);

void stack_rows_want(struct stack_rows *rows, uint32_t stack);

/* Adds the rows of the stacks that were wanted and have none yet. */
void stack_rows_settle(struct stack_rows *rows);

/* Of a stack that has been settled. */
uint32_t stack_rows_get(const struct stack_rows *rows, uint32_t stack);
